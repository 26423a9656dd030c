// The module ndrange._core.
#define ND_IMPORTS_NUMPY
#include "errors.h"
#include "kernel.h"

PyObject *nd_numpy;

#define DEFINE_TYPE(name) PyTypeObject *nd_##name##_type;
ND_PY_TYPES(DEFINE_TYPE)

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool fill(PyObject *module) {
#define ADD_TYPE(name) add_type(module, &nd_##name##_spec, &nd_##name##_type) &&
    nd_numpy = PyImport_ImportModule("numpy");
    return nd_numpy && ND_PY_TYPES(ADD_TYPE) nd_add_errors(module) && nd_intern_keywords() &&
           nd_add_ufunc_functions(module) && PyModule_AddFunctions(module, nd_platform_functions) == 0 &&
           PyModule_AddFunctions(module, nd_pending_functions) == 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "ndrange._core",
        .m_doc = "The handles of libndrange, and the launch path.",
        .m_size = -1,
    };
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
