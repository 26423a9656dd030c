"""The OpenCL properties of devices and of the platform, by their lower-case names without the prefix."""

import struct
from collections.abc import Callable
from typing import Any


def _text(answer: bytes) -> str:
    return answer.rstrip(b"\0").decode(errors="replace").strip()


def _words(answer: bytes) -> tuple[str, ...]:
    return tuple(_text(answer).split())


def _number(answer: bytes) -> int:
    return int.from_bytes(answer, "little")


def _flag(answer: bytes) -> bool:
    return any(answer)


def sizes(answer: bytes) -> tuple[int, ...]:
    """Decode an array of `size_t` or of handles."""
    return tuple(memoryview(answer).cast("P"))


def _versioned_names(answer: bytes) -> tuple[str, ...]:
    return tuple(_text(name.partition(b"\0")[0]) for _, name in struct.iter_unpack("I64s", answer))


Table = dict[str, tuple[int, Callable[[bytes], Any]]]

_SCALARS = ("char", "short", "int", "long", "float", "double")

PLATFORM: Table = {
    "name": (0x0902, _text),
    "vendor": (0x0903, _text),
    "version": (0x0901, _text),
    "profile": (0x0900, _text),
    "extensions": (0x0904, _words),
    "host_timer_resolution": (0x0905, _number),
}

DEVICE: Table = {
    "name": (0x102B, _text),
    "vendor": (0x102C, _text),
    "vendor_id": (0x1001, _number),
    "type": (0x1000, _number),
    "version": (0x102F, _text),
    "driver_version": (0x102D, _text),
    "opencl_c_version": (0x103D, _text),
    "profile": (0x102E, _text),
    "extensions": (0x1030, _words),
    "opencl_c_features": (0x106F, _versioned_names),
    "available": (0x1027, _flag),
    "compiler_available": (0x1028, _flag),
    "linker_available": (0x103E, _flag),
    "address_bits": (0x100D, _number),
    "endian_little": (0x1026, _flag),
    "max_compute_units": (0x1002, _number),
    "max_clock_frequency": (0x100C, _number),
    "max_work_item_dimensions": (0x1003, _number),
    "max_work_item_sizes": (0x1005, sizes),
    "max_work_group_size": (0x1004, _number),
    "preferred_work_group_size_multiple": (0x1067, _number),
    "max_num_sub_groups": (0x105C, _number),
    "sub_group_independent_forward_progress": (0x105D, _flag),
    "non_uniform_work_group_support": (0x1065, _flag),
    "work_group_collective_functions_support": (0x1068, _flag),
    "generic_address_space_support": (0x1069, _flag),
    "pipe_support": (0x1071, _flag),
    "device_enqueue_capabilities": (0x1070, _number),
    **{f"preferred_vector_width_{name}": (0x1006 + i, _number) for i, name in enumerate(_SCALARS)},
    "preferred_vector_width_half": (0x1034, _number),
    **{f"native_vector_width_{name}": (0x1036 + i, _number) for i, name in enumerate((*_SCALARS, "half"))},
    "single_fp_config": (0x101B, _number),
    "double_fp_config": (0x1032, _number),
    "global_mem_size": (0x101F, _number),
    "global_mem_cache_type": (0x101C, _number),
    "global_mem_cache_size": (0x101E, _number),
    "global_mem_cacheline_size": (0x101D, _number),
    "max_mem_alloc_size": (0x1010, _number),
    "mem_base_addr_align": (0x1019, _number),
    "host_unified_memory": (0x1035, _flag),
    "error_correction_support": (0x1024, _flag),
    "local_mem_type": (0x1022, _number),
    "local_mem_size": (0x1023, _number),
    "max_constant_buffer_size": (0x1020, _number),
    "max_constant_args": (0x1021, _number),
    "max_global_variable_size": (0x104D, _number),
    "max_parameter_size": (0x1017, _number),
    "printf_buffer_size": (0x1049, _number),
    "svm_capabilities": (0x1053, _number),
    "atomic_memory_capabilities": (0x1063, _number),
    "atomic_fence_capabilities": (0x1064, _number),
    "execution_capabilities": (0x1029, _number),
    "queue_on_host_properties": (0x102A, _number),
    "profiling_timer_resolution": (0x1025, _number),
    "partition_max_sub_devices": (0x1043, _number),
    "image_support": (0x1016, _flag),
    "image2d_max_width": (0x1011, _number),
    "image2d_max_height": (0x1012, _number),
    "image3d_max_width": (0x1013, _number),
    "image3d_max_height": (0x1014, _number),
    "image3d_max_depth": (0x1015, _number),
    "image_max_buffer_size": (0x1040, _number),
    "image_max_array_size": (0x1041, _number),
    "max_read_image_args": (0x100E, _number),
    "max_write_image_args": (0x100F, _number),
    "max_read_write_image_args": (0x104C, _number),
    "max_samplers": (0x1018, _number),
}
