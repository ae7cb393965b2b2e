package io.stampede.objects.copy;

import io.stampede.objects.model.JdkContainer;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Copies an object that is made from its parts in one go, such as an {@code Optional} or a {@code List.of}. */
class BuiltCopier extends ClassCopier {

    enum Trait {
        /** See {@link ClassCopier#isUnchangeable}. */
        UNCHANGEABLE,
        /** Building calls methods of every part. */
        INSPECTS_ALL,
        /** The parts are keys and values by turns, and building calls methods of the keys. */
        INSPECTS_KEYS
    }

    private final Function<Object, @Nullable Object[]> splitter;
    private final JdkContainer.Builder builder;
    private final Set<Trait> traits;

    BuiltCopier(Function<Object, @Nullable Object[]> splitter, JdkContainer.Builder builder, Trait... traits) {
        this.splitter = splitter;
        this.builder = builder;
        this.traits = Set.of(traits);
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        return splitter.apply(original);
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
        return builder.build(allParts(master, made, links, at));
    }

    static @Nullable Object[] only(@Nullable Object part) {
        return new @Nullable Object[] {part};
    }

    static Object first(@Nullable Object[] parts) {
        return Objects.requireNonNull(parts[0]);
    }
}
