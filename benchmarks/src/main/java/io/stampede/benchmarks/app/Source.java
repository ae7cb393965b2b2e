package io.stampede.benchmarks.app;

/** The system behind the cache. */
@FunctionalInterface
public interface Source {

    Product load(long id);
}
