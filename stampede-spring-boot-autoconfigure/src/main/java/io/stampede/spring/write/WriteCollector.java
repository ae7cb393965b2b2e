package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Gathers the evictions of one call, each once. An expression that fails for one key need not cost the others theirs. */
final class WriteCollector {

    private final Set<CacheWrite> writes = new LinkedHashSet<>();
    private final Consumer<RuntimeException> onFailure;

    /** @param onFailure gets what a step has thrown. The further steps run unless it throws too. */
    WriteCollector(Consumer<RuntimeException> onFailure) {
        this.onFailure = onFailure;
    }

    /** Runs a step that evaluates the application's expressions. */
    void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            onFailure.accept(e);
        }
    }

    void add(CacheWrite write) {
        writes.add(write);
    }

    void addAll(List<CacheWrite> more) {
        writes.addAll(more);
    }

    /** A list that the caller may change. */
    List<CacheWrite> toList() {
        return new ArrayList<>(writes);
    }
}
