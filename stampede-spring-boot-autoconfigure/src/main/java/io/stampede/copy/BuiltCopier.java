package io.stampede.copy;

import io.stampede.copy.serial.Calls;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Copies an object that is made from its parts in one go, such as an {@code Optional} or a {@code List.of}. */
class BuiltCopier extends ClassCopier {

    interface Splitter {
        @Nullable
        Object[] partsOf(Object original) throws Throwable;
    }

    interface Builder {
        Object build(@Nullable Object[] parts) throws Throwable;
    }

    enum Trait {
        /** See {@link ClassCopier#isUnchangeable}. */
        UNCHANGEABLE,
        /** Building calls methods of every part. */
        INSPECTS_ALL,
        /** The parts are keys and values by turns, and building calls methods of the keys. */
        INSPECTS_KEYS
    }

    private final Splitter splitter;
    private final Builder builder;
    private final Set<Trait> traits;

    BuiltCopier(Splitter splitter, Builder builder, Trait... traits) {
        this.splitter = splitter;
        this.builder = builder;
        this.traits = Set.of(traits);
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        return Calls.unchecked(() -> splitter.partsOf(original));
    }

    @Override
    boolean isUnchangeable(Object original) {
        return traits.contains(Trait.UNCHANGEABLE);
    }

    @Override
    boolean inspects(int part) {
        return traits.contains(Trait.INSPECTS_ALL) || (part % 2 == 0 && traits.contains(Trait.INSPECTS_KEYS));
    }

    @Override
    Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
        try {
            return builder.build(allParts(master, made, links, at));
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }

    static @Nullable Object[] only(@Nullable Object part) {
        return new @Nullable Object[] {part};
    }

    static Object first(@Nullable Object[] parts) {
        return Objects.requireNonNull(parts[0]);
    }
}
