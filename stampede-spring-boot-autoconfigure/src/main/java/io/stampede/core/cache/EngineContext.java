package io.stampede.core.cache;

import io.stampede.core.concurrent.Time;
import java.util.concurrent.Executor;
import java.util.function.DoubleSupplier;
import java.util.function.Function;

/**
 * What the read path takes from its surroundings.
 *
 * @param random uniform in [0, 1)
 * @param refreshes runs background loads, and rejects them when it is full
 * @param loads makes the table in which the read path keeps one cache's unfinished loads
 */
public record EngineContext(
        Time time,
        DoubleSupplier random,
        Executor refreshes,
        Telemetry telemetry,
        Answers answers,
        Function<TypedCache, UnfinishedLoads> loads) {}
