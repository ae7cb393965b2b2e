package io.stampede.objects.inspect;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How two values differ. A field is named by its path, such as {@code lines[].price}. All elements of a collection and
 * all entries of a map share one path, so a name never holds data.
 *
 * @param differing the fields whose content differs
 * @param same the fields that are the same, and not null
 * @param complete false if the values may differ elsewhere too: in the order of a list, or in a part that was not read
 * @param parts how many objects and fields were read, as a measure of the work
 */
public record Difference(Set<String> differing, Set<String> same, boolean complete, int parts) {

    /** Compares by content. It reads fields, so it needs no {@code equals}, and it fetches no lazy relation. */
    public static Difference between(@Nullable Object first, @Nullable Object second, Predicate<Object> isBean) {
        Digest one = new Digest(first, isBean);
        Digest other = new Digest(second, isBean);
        ValueComparison comparison = new ValueComparison(Math.min(one.depth(), other.depth()));
        comparison.compare(one.root(), other.root(), 0);
        return new Difference(
                comparison.differing,
                comparison.same,
                one.isComplete() && other.isComplete() && !comparison.uncertain,
                one.parts() + other.parts());
    }

    private static final class ValueComparison {

        private final Set<String> differing = new HashSet<>();
        private final Set<String> same = new HashSet<>();
        private final int deepest;
        private boolean uncertain;

        ValueComparison(int deepest) {
            this.deepest = deepest;
        }

        void compare(FieldDigest one, FieldDigest other, int depth) {
            // What the caller's session happened to hold decides whether a relation is fetched. That is no change.
            boolean lazy = one.hasUnfetched || other.hasUnfetched;
            if (depth > deepest || (lazy && (one.hasValue || other.hasValue))) {
                return;
            }
            if (one.hasUnsetTransient || other.hasUnsetTransient) {
                uncertain |= one.content != other.content || !one.children.isEmpty();
                return;
            }
            if (one.content != other.content) {
                differing.add(one.name());
            } else if (one.order != other.order) {
                uncertain = true;
            } else if (one.hasValue || lazy) {
                same.add(one.name());
            }
            one.children.forEach((step, child) -> {
                FieldDigest counterpart = other.children.get(step);
                if (counterpart != null) {
                    compare(child, counterpart, depth + 1);
                }
            });
        }
    }
}
