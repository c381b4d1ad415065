"""Prints a module at the LLVM stage that returns table[index], where table[i] is i + FIRST."""

import struct
import sys

count, first = map(int, sys.argv[1:])
table = struct.pack(f"<{count}i", *range(first, first + count)).hex()

print(f"""
module attributes {{host.entries = [#host.entry<
    name = "main", function = @main,
    inputs = [#host.tensor<name = "index", dtype = "int64", shape = []>],
    outputs = [#host.tensor<name = "value", dtype = "int32", shape = []>]>]}} {{
  llvm.mlir.global private constant @table(dense_resource<table> : tensor<{count}xi32>)
      {{alignment = 64}} : !llvm.array<{count} x i32>
  llvm.func @tfimpAllocateOutput(!llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  llvm.func @main(%call: !llvm.ptr, %inputs: !llvm.ptr) -> i1 {{
    %zero = llvm.mlir.constant(0 : i64) : i64
    %true = llvm.mlir.constant(true) : i1
    %null = llvm.mlir.zero : !llvm.ptr
    %table = llvm.mlir.addressof @table : !llvm.ptr
    %input = llvm.load %inputs : !llvm.ptr -> !llvm.ptr
    %index = llvm.load %input : !llvm.ptr -> i64
    %element = llvm.getelementptr %table[%index] : (!llvm.ptr, i64) -> !llvm.ptr, i32
    %value = llvm.load %element : !llvm.ptr -> i32
    %output = llvm.call @tfimpAllocateOutput(%call, %zero, %null)
        : (!llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
    llvm.store %value, %output : i32, !llvm.ptr
    llvm.return %true : i1
  }}
}}
{{-# dialect_resources: {{builtin: {{table: "0x40000000{table}"}}}} #-}}
""")
