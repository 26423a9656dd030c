"""What programs need for CUDA C++ beyond the compiler's option: instances of templates, and advice."""

OPTION = "-nd-language=cuda"

NO_KERNELS = (
    "It has none: a kernel is declared as `__global__ void name(...)`, "
    'and a template is named with its arguments, as in program["name<float>"]'
)


def advise(source: str, options: str) -> str:
    """Return a line to follow the errors of a source that looks like CUDA but was not compiled as that."""
    is_mistaken = "__global__" in source and OPTION not in options
    return '\nnote: `__global__` is CUDA, which needs language="cuda", or a %%cuda cell' if is_mistaken else ""


def names_instance(name: str, options: str) -> bool:
    """Tell whether `name` is of the form "reduce<float, 256>", in a CUDA program."""
    return OPTION in options and name.endswith(">")


def spell_instance(name: str) -> str:
    """Return the text that, after a source, makes the compiler instantiate a kernel. It may follow itself."""
    return f"\n\ninline void __instantiate(char (*)[__LINE__]) {{ (void)&{name}; }}\n"


def find_instance(name: str, names: str, former_names: str) -> str:
    """Return the compiler's spelling of an instance, from the kernels' names with and without `spell_instance`."""
    former = former_names.split(";")
    for each in names.split(";"):
        if each not in former or "".join(each.split()) == "".join(name.split()):
            return each
    raise KeyError(f"the program has {name} under another spelling, among {', '.join(former)}")
