package io.stampede.engine;

import io.stampede.concurrent.Time;
import java.util.concurrent.Executor;
import java.util.function.DoubleSupplier;

/**
 * What the read path takes from its surroundings.
 *
 * @param random uniform in [0, 1)
 * @param refreshes runs background loads, and rejects them when it is full
 */
public record EngineContext(
        Time time, DoubleSupplier random, Executor refreshes, Telemetry telemetry, Answers answers) {}
