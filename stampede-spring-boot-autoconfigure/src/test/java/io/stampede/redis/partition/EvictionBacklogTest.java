package io.stampede.redis.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.objects.key.Groups;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class EvictionBacklogTest {

    private static final Change KEY = new Change.Evict("products", 1L);
    private static final Change TAG = new Change.EvictGroup("tag:\"t\"");

    private final EvictionBacklog backlog =
            new EvictionBacklog(() -> List.of(wholeCache("products"), wholeCache("onAnotherNode")));

    @Test
    void changesOfOneKeyAreKeptAsOneRemoval() {
        backlog.add(new Change.Expire("products", 1L));
        backlog.add(TAG);
        backlog.add(KEY);

        assertThat(backlog.all().keySet()).containsExactly(KEY, TAG);
    }

    @Test
    void anEvictionThatIsRepeatedDuringAReplayStaysForTheNext() {
        backlog.add(KEY);
        backlog.add(TAG);
        Map<Change, Long> replayed = backlog.all();
        backlog.add(KEY);

        replayed.forEach(backlog::confirm);
        assertThat(backlog.all()).containsOnlyKeys(KEY);

        backlog.all().forEach(backlog::confirm);
        assertThat(backlog.size()).isZero();
    }

    @Test
    void tooManyKeysBecomeTheirCacheAndTagsAreKept() {
        backlog.add(TAG);
        LongStream.range(1, EvictionBacklog.MOST).forEach(id -> backlog.add(new Change.Evict("products", id)));
        assertThat(backlog.size()).isEqualTo(EvictionBacklog.MOST);

        backlog.add(new Change.Evict("products", 0L));

        assertThat(backlog.all()).containsOnlyKeys(TAG, wholeCache("products"));
    }

    @Test
    void tooManyTagsBecomeEveryTaggedCacheOfTheFleet() {
        LongStream.rangeClosed(0, EvictionBacklog.MOST)
                .forEach(id -> backlog.add(new Change.EvictGroup("tag:\"" + id + "\"")));

        assertThat(backlog.toReplay()).containsOnlyKeys(wholeCache("products"), wholeCache("onAnotherNode"));
    }

    @Test
    void tooManyTenantsOfOneCacheBecomeThatCacheAlone() {
        LongStream.rangeClosed(0, EvictionBacklog.MOST)
                .forEach(id -> backlog.add(new Change.EvictGroup(Groups.cache("prices", "tenant" + id))));

        assertThat(backlog.all()).containsOnlyKeys(wholeCache("prices"));
    }

    @Test
    void theTaggedCachesAreThoseThatAreKnownAtTheReplay() {
        List<Change> tagged = new ArrayList<>();
        EvictionBacklog early = new EvictionBacklog(() -> tagged);
        LongStream.rangeClosed(0, EvictionBacklog.MOST)
                .forEach(id -> early.add(new Change.EvictGroup("tag:\"" + id + "\"")));
        assertThat(early.all()).hasSize(1);

        tagged.add(wholeCache("learnedLater"));

        assertThat(early.toReplay()).containsOnlyKeys(wholeCache("learnedLater"));
    }

    private static Change wholeCache(String name) {
        return new Change.EvictGroup(Groups.cache(name, null));
    }
}
