package io.stampede.core.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.store.Validity;
import java.util.List;
import java.util.stream.Stream;

/**
 * Gives each group in use a <em>generation</em>, which its entries point to. Evicting the group ends the generation, and
 * with it all those entries, in constant time. A generation that no entry points to is forgotten.
 */
final class Generations {

    private static final class Generation {
        final String group;
        volatile boolean ended;

        Generation(String group) {
            this.group = group;
        }
    }

    private static final class InGroups implements Validity {

        private final Generation[] generations;

        InGroups(Generation[] generations) {
            this.generations = generations;
        }

        @Override
        public boolean isNotEvicted() {
            for (Generation generation : generations) {
                if (generation.ended) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public boolean isServable(long now) {
            return isNotEvicted();
        }

        @Override
        public List<String> groupNames() {
            return Stream.of(generations).map(generation -> generation.group).toList();
        }
    }

    private final Cache<String, Generation> current =
            Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

    /** A validity that holds until one of these groups is evicted. */
    Validity validity(List<String> groups) {
        Generation[] joined = new Generation[groups.size()];
        for (int i = 0; i < joined.length; i++) {
            joined[i] = current.get(groups.get(i), Generation::new);
        }
        return new InGroups(joined);
    }

    /** Ends the group's generation, and returns whether it had one. */
    boolean end(String group) {
        boolean[] ended = new boolean[1];
        current.asMap().computeIfPresent(group, (unused, generation) -> {
            generation.ended = true;
            ended[0] = true;
            return null;
        });
        return ended[0];
    }
}
