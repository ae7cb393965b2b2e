package io.stampede.objects.key;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Connects the entries of arguments that are equal but differ in content, such as a customer before and after a change
 * of name. Such an entry joins a group that is named after what {@code equals} compares, and an eviction by any equal
 * argument evicts that group. An entry whose key holds no more than that joins no group, because its key can be evicted.
 *
 * <p>What an entity equals cannot always be told without fetching it. So the entries of entities also join a group of
 * all entities, which such an entity evicts. Its own entries join a group that every entity evicts.
 *
 * @param joined the names of the groups that the argument's entry joins
 * @param evicted the names of the groups that an eviction by the argument evicts
 * @param plainKeys further keys that such an eviction evicts: those of equal arguments which join no group
 */
public record Identity(List<String> joined, List<String> evicted, List<Object> plainKeys) {

    private static final Identity NONE = new Identity(List.of(), List.of(), List.of());

    /**
     * Works out the identity of a value.
     *
     * @param key the value's key, without a scope
     * @throws UnusableKeyException if the value cannot be a key
     */
    public static Identity of(@Nullable Object value, Object key) {
        if (key instanceof Long || key instanceof String || key instanceof UUID) {
            return NONE;
        }
        Identity identity = NONE;
        for (boolean byAlternativeEquality : new boolean[] {false, true}) {
            IdentityWriter writer = new IdentityWriter(/* tellsEntitiesApart= */ false, byAlternativeEquality);
            String text = writer.text(value);
            identity = identity.and(
                    writer.metEntity ? ofEntities(value, text, byAlternativeEquality) : of(writer, text, key));
            if (!writer.metAlternativeEquality && !writer.metEntity) {
                break;
            }
        }
        return identity;
    }

    private static Identity of(IdentityWriter writer, String text, Object key) {
        Object plainKey = writer.keyOf(text);
        if (plainKey.equals(key)) {
            return writer.metOpenType ? new Identity(List.of(), List.of(name(text)), List.of()) : NONE;
        }
        List<String> group = List.of(name(text));
        return new Identity(group, group, List.of(plainKey));
    }

    private static Identity ofEntities(@Nullable Object value, String withAnyEntities, boolean byAlternativeEquality) {
        String all = name(withAnyEntities);
        String unidentified = name("unidentified " + withAnyEntities);
        try {
            String own = name("identified "
                    + new IdentityWriter(/* tellsEntitiesApart= */ true, byAlternativeEquality).text(value));
            return new Identity(List.of(all, own), List.of(own, unidentified), List.of());
        } catch (UnusableKeyException cannotTell) {
            return new Identity(List.of(all, unidentified), List.of(all), List.of());
        }
    }

    private Identity and(Identity other) {
        return equals(NONE)
                ? other
                : new Identity(
                        union(joined, other.joined), union(evicted, other.evicted), union(plainKeys, other.plainKeys));
    }

    private static <T> List<T> union(List<T> some, List<T> more) {
        return Stream.concat(some.stream(), more.stream()).distinct().toList();
    }

    /** Two identities with one name would only be evicted together, so half of the digest is enough. */
    static String name(String text) {
        return Keys.digest(text).substring(0, 32);
    }
}
