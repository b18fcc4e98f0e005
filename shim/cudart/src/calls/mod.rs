//! The exported functions, a file to a chapter of CUDA's reference.

mod arrays;
mod attributes;
mod captures;
mod conditions;
mod copies;
mod devices;
mod errors;
mod events;
mod fills;
mod functions;
mod graphs;
mod instances;
mod launches;
mod managed;
mod memory;
mod nodes;
mod pools;
mod registration;
mod streams;
mod textures;
