package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.upgrade.Node.Action;
import io.stampede.upgrade.Node.Call;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Values that stay in a node's process. The release vouches for its own with a marker in Redis, and this checkout does not. */
class InProcessValuesTest extends MixedFleetTest {

    /** A load returns this text as a pattern, which Redis cannot hold. */
    private static List<Call<String>> reads(long id, String ifLoaded) {
        return List.of(
                app -> app.catalogue().rule(id, Pattern.compile(ifLoaded)).toString(),
                app -> app.catalogue().attribute(id, Pattern.compile(ifLoaded)).toString());
    }

    private static void assertReads(Node node, long id, String ifLoaded, String expected) {
        assertThat(reads(id, ifLoaded).stream().map(node::get)).containsOnly(expected);
    }

    @BothDirections
    void evictionsOfEveryKindReachIt(Node evicter, Node reader) {
        List<String> caches = List.of("rules", "attributes");
        List<LongFunction<Action>> evictions = List.of(
                id -> app -> caches.forEach(cache -> app.cache(cache).evict(id)),
                id -> app -> caches.forEach(cache -> app.cache(cache).expire(id)),
                id -> app -> caches.forEach(cache -> app.cache(cache).clear()),
                id -> app -> caches.forEach(cache -> app.cache(cache).put(id, "new")),
                id -> app -> {
                    app.catalogue().purchased(id);
                    app.cache("attributes").evict(id);
                });
        for (LongFunction<Action> eviction : evictions) {
            long id = newId();
            assertReads(reader, id, "old", "old");
            assertReads(reader, id, "unused", "old");

            evicter.run(eviction.apply(id));

            assertReads(reader, id, "new", "new");
        }
    }

    @BothDirections
    void anotherNodesLoadsLeaveItAlone(Node holder, Node other) {
        long id = newId();
        assertReads(holder, id, "mine", "mine");
        assertReads(other, id, "theirs", "theirs");
        assertReads(holder, id, "unused", "mine");

        assertThat(List.of(current().loads(), release().loads())).containsExactly(2, 2);
    }

    @Test
    void aNewerValueThatTheReleaseStoresInRedisWins() {
        long id = newId();
        current().run(app -> app.catalogue().rule(id, Pattern.compile("old")));
        release().run(app -> app.catalogue().rule(id, "new"));

        Object hit = current().get(app -> app.catalogue().rule(id, "unused"));

        assertThat(hit).isEqualTo("new");
    }
}
