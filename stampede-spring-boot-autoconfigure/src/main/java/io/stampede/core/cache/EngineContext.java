package io.stampede.core.cache;

import io.stampede.core.concurrent.Time;
import java.util.concurrent.Executor;
import java.util.function.DoubleSupplier;

/**
 * What the read path takes from its surroundings.
 *
 * @param random uniform in [0, 1)
 * @param refreshes runs background loads, and rejects them when it is full
 */
public record EngineContext(
        Time time,
        DoubleSupplier random,
        Executor refreshes,
        Telemetry telemetry,
        Answers answers,
        BlockedLoads blockedLoads) {

    /** For an application with no connection pool. */
    public EngineContext(Time time, DoubleSupplier random, Executor refreshes, Telemetry telemetry, Answers answers) {
        this(time, random, refreshes, telemetry, answers, new BlockedLoads(ConnectionPools.NONE, time));
    }
}
