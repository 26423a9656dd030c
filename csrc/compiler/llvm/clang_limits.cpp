// Watches the tokens on their way through Clang, which has no defence against input that exhausts stack or memory.
#include "compiler/llvm/clang_parts.h"

extern "C" {
#include "host/stack.h"
}

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace {

constexpr size_t BYTES_PER_TOKEN = 16;
constexpr size_t LOGICAL_OPERATOR_WEIGHT = 10; // Clang evaluates a whole chain of them again at each link

// Bounds the depth of the syntax tree from the tokens alone. A chain such as `a + b + c` or `else if` is as deep as it
// is long, though the parser takes it without recursion.
class Nesting {
    struct Level {
        size_t outer = 0;   // the chains of the enclosing brackets
        size_t chain = 0;   // operators and keywords so far in this statement or element
        size_t inner = 0;   // the deepest bracket that it has closed
        size_t deepest = 0; // over all statements
        bool is_list = false;
    };
    SmallVector<Level, 16> levels{1};
    tok::TokenKind previous = tok::semi;

    bool starts_anew(const Token &token) const {
        if (previous == tok::comma)
            return levels.back().is_list;
        if (token.is(tok::kw_else))
            return false;
        return previous == tok::semi ||
               (previous == tok::r_brace && (token.is(tok::l_brace) || !tok::getPunctuatorSpelling(token.getKind())));
    }

  public:
    size_t after(const Token &token) {
        if (token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace) && levels.size() > 1) {
            size_t closed = levels.pop_back_val().deepest;
            levels.back().inner = std::max(levels.back().inner, closed);
        } else if (starts_anew(token)) {
            levels.back().chain = levels.back().inner = 0;
        }
        Level &level = levels.back();
        level.chain += !token.isLiteral() && !token.isOneOf(tok::identifier, tok::r_paren, tok::r_square, tok::r_brace);
        level.chain += token.isOneOf(tok::ampamp, tok::pipepipe) ? LOGICAL_OPERATOR_WEIGHT - 1 : 0;
        level.deepest = std::max(level.deepest, level.chain + level.inner);
        size_t depth = level.outer + level.chain + level.inner;
        if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace)) {
            bool is_list = token.is(tok::l_brace) && (previous == tok::equal || level.is_list);
            levels.push_back({level.outer + level.chain, 0, 0, 0, is_list});
        }
        previous = token.getKind();
        return depth;
    }
};

class Limits final : public PPCallbacks {
    Preprocessor &preprocessor;
    std::function<void(const Token &)> on_token;
    const char *stack_start = static_cast<char *>(__builtin_frame_address(0));
    Nesting nesting;
    size_t tokens = 0, parsed_tokens = 0, type_keywords = 0;
    size_t pragma_start = 0;
    bool stopped = false;

    void stop(SourceLocation where, const Twine &why) {
        if (!std::exchange(stopped, true))
            nd_refuse_at(preprocessor.getDiagnostics(), preprocessor.getSourceManager().getExpansionLoc(where), why);
    }

    static size_t weight(const Token &token) {
        return 1 + (token.isAnnotation() ? 0 : token.getLength() / BYTES_PER_TOKEN);
    }

    void check_tokens(size_t count, SourceLocation where) {
        if (count > ND_MAX_TOKENS)
            stop(where, "the source and its macro expansions exceed the limit of " + Twine(ND_MAX_TOKENS) + " tokens");
    }

    // Clang substitutes all arguments at once, so their size has to be known beforehand. It keeps the expansions.
    void check_arguments(const MacroInfo &macro, MacroArgs &arguments, SourceLocation where) {
        ArrayRef<Token> body = macro.tokens();
        size_t added = 0;
        for (size_t i = 0; i < body.size() && !stopped; i++) {
            int parameter = body[i].getIdentifierInfo() ? macro.getParameterNum(body[i].getIdentifierInfo()) : -1;
            if (parameter < 0)
                continue;
            const Token *argument = arguments.getUnexpArgument(parameter);
            bool is_verbatim = (i > 0 && body[i - 1].isOneOf(tok::hash, tok::hashhash)) ||
                               (i + 1 < body.size() && body[i + 1].is(tok::hashhash));
            if (!is_verbatim && arguments.ArgNeedsPreexpansion(argument, preprocessor))
                argument = arguments.getPreExpArgument(parameter, preprocessor).data();
            for (; argument->isNot(tok::eof); argument++) {
                added += weight(*argument);
                // Quoting a string takes quadratic time.
                if (is_verbatim && weight(*argument) > ND_MAX_QUOTED_BYTES / BYTES_PER_TOKEN)
                    stop(where, "an operand of # or ## exceeds the limit of " + Twine(ND_MAX_QUOTED_BYTES) + " bytes");
            }
            check_tokens(tokens + added, where);
        }
    }

  public:
    Limits(Preprocessor &preprocessor, std::function<void(const Token &)> on_token)
        : preprocessor(preprocessor), on_token(std::move(on_token)) {}

    void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange,
                      const MacroArgs *arguments) override {
        MacroInfo &macro = *definition.getMacroInfo();
        check_tokens(++tokens, name.getLocation());
        if (arguments)
            check_arguments(macro, const_cast<MacroArgs &>(*arguments), name.getLocation());
        if (stopped)
            (void)macro.allocateTokens(0, preprocessor.getPreprocessorAllocator());
    }

    void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind, FileID,
                          SourceLocation) override {
        if (reason == LexedFileChangeReason::EnterFile)
            tokens += preprocessor.getSourceManager().getFileIDSize(file) / BYTES_PER_TOKEN;
    }

    void PragmaDirective(SourceLocation, PragmaIntroducerKind) override {
        pragma_start = tokens;
    }

    // Sees the tokens of directives and macro arguments too.
    void watch(Token &token) {
        bool is_parsed = std::exchange(parsed_tokens, preprocessor.getTokenCount()) != preprocessor.getTokenCount();
        tokens += weight(token);
        check_tokens(tokens, token.getLocation());
        if ((is_parsed && nesting.after(token) > ND_MAX_NESTING) ||
            stack_start - static_cast<char *>(__builtin_frame_address(0)) > ND_LARGE_STACK_BYTES / 2)
            stop(token.getLocation(),
                 "operators and statements nest deeper than the limit of " + Twine(ND_MAX_NESTING));
        // Each of these keywords can nest a type one deeper.
        if (is_parsed && token.isOneOf(tok::kw_struct, tok::kw_union, tok::kw_typedef) &&
            ++type_keywords > ND_MAX_TYPE_KEYWORDS)
            stop(token.getLocation(),
                 "struct, union and typedef occur more often than the limit of " + Twine(ND_MAX_TYPE_KEYWORDS));
        // These pragmas crash on purpose, write to stderr or start another compiler.
        if (tokens == pragma_start + 2 && !is_parsed && token.is(tok::identifier) &&
            (token.getIdentifierInfo()->isStr("__debug") || token.getIdentifierInfo()->isStr("module")))
            stop(token.getLocation(), "this pragma is not supported");

        // The parser gives up at an end of file, but the preprocessor has to reach the real ends.
        if (stopped && (is_parsed || !token.isOneOf(tok::eod, tok::eof))) {
            SourceLocation where = token.getLocation();
            token.startToken();
            token.setLocation(where);
            token.setKind(is_parsed ? tok::eof : tok::unknown);
        }
        if (is_parsed)
            on_token(token);
    }
};

} // namespace

void nd_enforce_limits(Preprocessor &preprocessor, std::function<void(const Token &)> on_token) {
    auto limits = std::make_unique<Limits>(preprocessor, std::move(on_token));
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher([&limits = *limits](const Token &token) { limits.watch(const_cast<Token &>(token)); });
    preprocessor.addPPCallbacks(std::move(limits));
}
