// Finds #include lines with the scanner that Clang has for build systems. It lexes, but expands no macro.
#include "compiler/llvm/clang.h"

#include <clang/Basic/TokenKinds.h>
#include <clang/Lex/DependencyDirectivesScanner.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

using namespace llvm;
namespace scan = clang::dependency_directives_scan;

void nd_clang_scan_includes(nd_included_file file, const char *const *folders, size_t folder_count,
                            bool (*find_file)(void *context, const char *path), void *context) {
    StringRef text(file.bytes, file.size);
    SmallVector<scan::Token> tokens;
    SmallVector<scan::Directive> directives;
    if (!text.contains("include") || clang::scanSourceForDependencyDirectives(text, tokens, directives))
        return;
    for (const scan::Directive &directive : directives) {
        if (directive.Kind != scan::pp_include || directive.Tokens.size() < 3 ||
            !directive.Tokens[2].is(clang::tok::header_name))
            continue;
        StringRef spelling = text.substr(directive.Tokens[2].Offset, directive.Tokens[2].Length);
        StringRef name = spelling.drop_front().drop_back();
        auto is_in = [&](StringRef folder) {
            SmallString<256> path(name.starts_with("/") ? "" : folder);
            sys::path::append(path, name);
            sys::path::remove_dots(path, true);
            return find_file(context, path.c_str());
        };
        if (!file.path || spelling[0] != '"' || !is_in(sys::path::parent_path(file.path)))
            (void)any_of(ArrayRef(folders, folder_count), is_in);
    }
}
