package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Peers;
import io.stampede.objects.key.Keys;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns keys into the text that the endpoint shows, and {@code key=} back into keys. */
final class KeyFormatter {

    private static final String NO_TENANT = "null";
    private static final Pattern WITH_TENANT =
            Pattern.compile("(" + KeyParser.QUOTED + "|" + NO_TENANT + ")\\s*/\\s*(.+)", Pattern.DOTALL);

    private final boolean tenants;
    private final Supplier<@Nullable Peers> peers;
    private volatile Fingerprints fingerprints = Fingerprints.random();

    /** @param tenants whether the application has a {@code KeyScope} */
    KeyFormatter(boolean tenants, Supplier<@Nullable Peers> peers) {
        this.tenants = tenants;
        this.peers = peers;
    }

    String secretId() {
        return fingerprints.secretId();
    }

    /** Takes the fleet's secret for the fingerprints that follow. While Redis is out, the last one stays. */
    void useFleetSecret() {
        Peers fleet = peers.get();
        if (fleet != null) {
            byte[] own = fingerprints.secret();
            byte[] shared = fleet.secret(own).exceptionally(outage -> own).join();
            if (!Arrays.equals(shared, fingerprints.secret())) {
                fingerprints = new Fingerprints(shared);
            }
        }
    }

    String print(NamedCache cache, Object key, boolean seesKeys) {
        if (!seesKeys) {
            return fingerprints.of(key);
        }
        boolean unscoped = Keys.withoutScope(key).equals(key);
        return (hasTenants(cache) && unscoped ? NO_TENANT + "/" : "") + Keys.print(key);
    }

    /**
     * Matches the keys that the text stands for. A text with no tenant matches that key for every tenant.
     *
     * @param seesKeys whether the user may see keys. One who may not could otherwise learn them by guessing.
     */
    Predicate<Object> matching(NamedCache cache, String written, boolean seesKeys) {
        String text = nonBlank(written);
        if (Fingerprints.isFingerprint(text)) {
            return fingerprints.matching(text);
        }
        requireAllowed(text, seesKeys);
        if (hasTenants(cache) && !WITH_TENANT.matcher(text).matches()) {
            Object wanted = KeyParser.parse(text, keyTypes(cache));
            return key -> Keys.withoutScope(key).equals(wanted);
        }
        return parse(cache, text)::equals;
    }

    /** Refuses a key in clear from a user who may not see keys. The empty text stands for no key. */
    static void requireAllowed(String written, boolean seesKeys) {
        if (!seesKeys && !written.isEmpty() && !Fingerprints.isFingerprint(nonBlank(written))) {
            throw RefusedRequestException.badRequest("Keys are hidden from you, so key must be a fingerprint."
                    + " management.endpoint.stampede.show-keys says who may see keys and ask for them."
                    + " With scope=fleet, every node must allow it.");
        }
    }

    /** The key with this fingerprint, if this node holds it. */
    Optional<Object> held(NamedCache cache, String fingerprint) {
        return cache.typedCaches().stream()
                .flatMap(typedCache -> typedCache.store().keyStates().keySet().stream())
                .filter(matching(cache, fingerprint, false))
                .findAny();
    }

    /**
     * The one key that a text in clear stands for, to evict it. Where a cache has tenants the text must name one, since this
     * node cannot know all the tenants for whom other nodes have loaded the key.
     */
    Object parse(NamedCache cache, String written) {
        String text = nonBlank(written);
        if (!hasTenants(cache)) {
            return KeyParser.parse(text, keyTypes(cache));
        }
        Matcher parts = WITH_TENANT.matcher(text);
        if (!parts.matches()) {
            throw RefusedRequestException.badRequest(
                    "This cache keeps tenants apart, so name one: \"tenant\"/42, or null/42 for the"
                            + " entry that belongs to none.");
        }
        Object key = KeyParser.parse(parts.group(2), keyTypes(cache));
        return parts.group(1).equals(NO_TENANT) ? key : Keys.parse(parts.group(1) + "/" + Keys.print(key));
    }

    private boolean hasTenants(NamedCache cache) {
        return tenants && cache.policy().scoped();
    }

    private static String nonBlank(String written) {
        if (written.isBlank()) {
            throw RefusedRequestException.badRequest("The key is empty. The empty string is written \"\".");
        }
        return written.strip();
    }

    /**
     * The types of the values that form the cache's keys. If its methods declare different types, none of them can be
     * assumed, so the key is read as an {@code Object}.
     */
    private static List<Class<?>> keyTypes(NamedCache cache) {
        List<List<Class<?>>> all = cache.members().stream()
                .map(NamedCache.CacheMethod::keyTypes)
                .distinct()
                .toList();
        return all.size() == 1 ? all.get(0) : List.of(Object.class);
    }
}
