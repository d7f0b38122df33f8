#pragma once

#include "fuzz/modules/body.hpp"

// Statements that stay within one block. Every result is defined, and has the same bits on any driver.
namespace lockstep::fuzz::modules {

void write_arithmetic(Body& body);
void write_logic(Body& body);
void write_repeat(Body& body);
void write_identity(Body& body);  // what a simplifier may turn into a copy, and near misses
void write_composite(Body& body);
void write_casts(Body& body);
void write_floats(Body& body);

void write_read_only_load(Body& body);
void write_writable_access(Body& body);
void write_table_access(Body& body);
void write_local_access(Body& body);

}  // namespace lockstep::fuzz::modules
