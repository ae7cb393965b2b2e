package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.RedisModes;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

class BatchTest extends FleetTest {

    @EveryMode
    void onlyMissingIdsAreLoadedAndOmittedOnesAreCachedAsAbsent(Mode mode) {
        List<Node> nodes = pair(app(mode, Catalogue.class));
        Catalogue here = nodes.get(0).bean(Catalogue.class);
        Catalogue there = nodes.get(1).bean(Catalogue.class);
        here.find(2);

        assertThat(here.findAll(List.of(3L, 2L, -1L, 3L, 1L)))
                .containsExactly(entry(3L, "3:v1"), entry(2L, "2:v1"), entry(1L, "1:v1"));
        assertThat(there.findAll(Set.of(1L, -1L))).containsOnlyKeys(1L);
        assertThat(List.of(there.find(3), there.find(-1))).containsExactly(Optional.of("3:v1"), Optional.empty());
        assertThat(there.findAll(List.of())).isEmpty();
        nodes.get(1).cache("catalogue").evict(1);
        here.findAll(List.of(1L, 2L, 3L));

        assertThat(database.calls())
                .extracting(Database.Call::key)
                .containsExactly(2L, List.of(3L, -1L, 1L), List.of(1L));
    }

    @Test
    void repeatedIdsAreLoadedOnceAmongHitsAndEachHitIsCounted() {
        Node node = app(Mode.LOCAL, Catalogue.class).start();
        Catalogue catalogue = node.bean(Catalogue.class);
        catalogue.findAll(List.of(1L, 2L));

        assertThat(catalogue.findAll(List.of(4L, 1L, 3L, 4L, 2L, 3L)))
                .containsExactly(entry(4L, "4:v1"), entry(1L, "1:v1"), entry(3L, "3:v1"), entry(2L, "2:v1"));
        assertThat(node.count("catalogue", Count.HIT)).isEqualTo(2);
        assertThat(catalogue.findAll(List.of(3L, 1L, 3L))).containsExactly(entry(3L, "3:v1"), entry(1L, "1:v1"));

        assertThat(node.count("catalogue", Count.HIT)).isEqualTo(5);
        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(List.of(1L, 2L), List.of(4L, 3L));
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void overlappingBatchesLoadEachIdOnceWithOnePermitEach(Mode mode) {
        List<Node> nodes = pair(app(mode, Catalogue.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=2"));
        database.takes(Duration.ofMillis(20));
        Random random = new Random(1);
        List<List<Long>> batches = Stream.generate(
                        () -> random.longs(30, 0, 200).boxed().toList())
                .limit(40)
                .toList();

        var results =
                results(callers(40, i -> nodes.get(i % 2).bean(Catalogue.class).findAll(batches.get(i))));

        for (int i = 0; i < 40; i++) {
            assertThat(results.get(i))
                    .containsOnlyKeys(batches.get(i))
                    .allSatisfy((id, row) -> assertThat(row).isEqualTo(id + ":v1"));
        }
        assertThat(database.calls().stream().<Object>flatMap(call -> ((List<?>) call.key()).stream()))
                .doesNotHaveDuplicates();
        assertThat(database.peak()).isLessThanOrEqualTo(2);
    }

    @Test
    void idsThatAreDueAreLoadedWithTheMissingOnes() {
        ManualTime time = new ManualTime();
        Catalogue catalogue =
                app(Catalogue.class).bean(Time.class, time).start().bean(Catalogue.class);
        catalogue.find(1);
        time.advance(Duration.ofSeconds(59));
        catalogue.find(2);

        catalogue.findAll(List.of(1L, 2L, 3L));

        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(1L, 2L, List.of(1L, 3L));
    }

    @EveryMode
    void anEvictionFencesOnlyItsOwnIdInARunningBatch(Mode mode) {
        Node node = app(mode, Catalogue.class).start();
        Gate gate = database.holdNext();
        var batch = call(() -> node.bean(Catalogue.class).findAll(List.of(1L, 2L)));
        gate.awaitArrival();

        node.cache("catalogue").evict(1);
        gate.open();
        batch.get();

        assertThat(List.of(
                        node.cache("catalogue").contains(1),
                        node.cache("catalogue").contains(2)))
                .containsExactly(false, true);
    }

    @RedisModes
    void aBatchOfHundredsTakesTheRoundTripsOfOneKey(Mode mode) {
        RedisServer redis = closing(RedisServer.start("slowlog-log-slower-than 0", "slowlog-max-len 1000000"));
        Catalogue catalogue =
                app(mode, Catalogue.class).onRedis(redis.properties()).start().bean(Catalogue.class);
        catalogue.find(0);
        redis.cli("SLOWLOG", "RESET");

        catalogue.findAll(LongStream.range(1, 200).boxed().toList());

        Matcher scripts =
                Pattern.compile("EVALSHA\\s+\\w+\\s+\\d{3}\\s").matcher(redis.cli("SLOWLOG", "GET", "1000000"));
        assertThat(scripts.results())
                .as("a read that also claims, and a write, each of all keys")
                .hasSize(2);
    }

    @EveryMode
    void otherArgumentsArePartOfEachKeyAndTheResultMayBeAFuture(Mode mode) {
        Node node = app(mode, Catalogue.class).start();
        Catalogue catalogue = node.bean(Catalogue.class);

        assertThat(catalogue.translate("de", Set.of(1)).join()).containsExactly(entry(1, "de1"));
        assertThat(catalogue.translate("fr", Set.of(1)).join()).containsExactly(entry(1, "fr1"));
        assertThat(node.cache("catalogue.translate").contains(List.of("de", 1))).isTrue();
    }

    @EveryMode
    void anIdThatABatchLeftOutStillMakesAThrowingMethodThrow(Mode mode) {
        Catalogue catalogue = app(mode, Catalogue.class).start().bean(Catalogue.class);
        catalogue.findAll(List.of(-1L));

        assertThatIllegalArgumentException().isThrownBy(() -> catalogue.require(-1));
    }

    @EveryMode
    void aBatchsFailureReachesOnlyThoseWhoAskedForAllOfIt(Mode mode) {
        Catalogue catalogue = app(mode, Catalogue.class).start().bean(Catalogue.class);
        List<Long> bad = Arrays.asList(1L, null);
        Gate gate = database.holdNext();
        var batch = call(() -> catalogue.findAll(bad));
        gate.awaitArrival();
        var same = call(() -> catalogue.findAll(bad)).awaitWaiting();
        var single = call(() -> catalogue.find(1)).awaitWaiting();

        gate.open();

        assertThat(same.failure()).isInstanceOf(NullPointerException.class).isSameAs(batch.failure());
        assertThat(single.get()).contains("1:v1");
    }

    @Test
    void aHotBatchIsRefreshedAsOne() {
        ManualTime time = new ManualTime();
        Catalogue catalogue =
                app(Catalogue.class).bean(Time.class, time).start().bean(Catalogue.class);
        List<Long> ids = LongStream.range(0, 50).boxed().toList();

        for (int i = 0; i < 700; i++) {
            catalogue.findAll(ids);
            time.advance(Duration.ofMillis(100));
        }

        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(ids, ids);
    }

    @Test
    void aBatchPastTheLimitIsRefused() {
        Catalogue catalogue = app(Catalogue.class).start().bean(Catalogue.class);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> catalogue.findAll(Collections.nCopies(10_001, 1L)))
                .withMessageContaining("at most 10000");
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void theValuesOfAMultiValueMapAreItsLists(Mode mode) {
        Rows rows = app(mode, Rows.class).start().bean(Rows.class);

        assertThat(rows.findAll(List.of(1L))).containsExactly(entry(1L, List.of("1:v1")));
        assertThat(rows.find(1)).containsExactly("1:v1");
        assertThat(database.loads()).isEqualTo(1);
        assertThat(rows.first(1)).isEqualTo("first");
    }

    @EveryMode
    void anIdIsNotTakenForAbsentIfTheMapHasAKeyThatNobodyAskedFor(Mode mode) {
        Codes codes = app(mode, Codes.class).start().bean(Codes.class);

        for (int i = 0; i < 2; i++) {
            assertThat(codes.findAll(List.of("ab", "CD"))).containsOnly(entry("AB", "row AB"), entry("CD", "row CD"));
        }

        assertThat(codes.find("ab")).contains("row AB");
        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(List.of("ab", "CD"), List.of("ab"));
    }

    @Test
    void aCallThatTakesTwoLoadsGetsTheUnmatchedEntriesOfBoth() {
        Codes codes = app(Codes.class).start().bean(Codes.class);
        Gate gate = database.holdNext();
        var other = call(() -> codes.findAll(List.of("cd")));
        gate.awaitArrival();
        var both = call(() -> codes.findAll(List.of("ab", "cd"))).awaitWaiting();
        gate.open();

        assertThat(other.get()).containsOnlyKeys("CD");
        assertThat(both.get()).containsOnlyKeys("AB", "CD");
    }

    @Test
    void aMapWhoseKeysCannotBeTheIdsStopsStartUp() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(OtherKeys.class)::start)
                .withMessageContainingAll("OtherKeys.findAll", "Integer", "Long");
    }

    static class Codes {
        @Autowired
        Database database;

        @StampedeBatch
        @StampedeSafe(name = "codes", ttl = "1m", tags = "#result?.toLowerCase()")
        Map<String, String> findAll(List<String> codes) {
            database.read(new ArrayList<>(codes));
            return codes.stream()
                    .map(code -> code.toUpperCase(Locale.ROOT))
                    .collect(Collectors.toMap(code -> code, code -> "row " + code));
        }

        @StampedeSafe(name = "codes", ttl = "1m", tags = "#result?.toLowerCase()")
        Optional<String> find(String code) {
            return Optional.of("row " + code.toUpperCase(Locale.ROOT));
        }
    }

    static class OtherKeys {
        @StampedeBatch
        @StampedeSafe(ttl = "1m")
        Map<Long, String> findAll(List<Integer> ids) {
            return Map.of();
        }
    }

    static class Rows {
        @Autowired
        Database database;

        @StampedeBatch
        @StampedeSafe(name = "rows", ttl = "1m")
        MultiValueMap<Long, String> findAll(Collection<Long> ids) {
            MultiValueMap<Long, String> rows = new LinkedMultiValueMap<>();
            ids.forEach(id -> rows.add(id, database.read(id)));
            return rows;
        }

        @StampedeSafe(name = "rows", ttl = "1m")
        List<String> find(long id) {
            return List.of(database.read(id));
        }

        @StampedeSafe(name = "rows", ttl = "1m")
        String first(long id) {
            return "first";
        }
    }

    static class Catalogue {
        @Autowired
        Database database;

        @StampedeSafe(name = "catalogue", ttl = "1m")
        Optional<String> find(long id) {
            return Optional.of(database.read(id));
        }

        @StampedeSafe(name = "catalogue", ttl = "1m")
        String require(long id) {
            throw new IllegalArgumentException("no " + id);
        }

        @StampedeBatch
        @StampedeSafe(name = "catalogue", ttl = "1m")
        Map<Long, String> findAll(Collection<Long> ids) {
            database.read(new ArrayList<>(ids));
            return ids.stream().filter(id -> id >= 0).collect(Collectors.toMap(id -> id, id -> id + ":v1"));
        }

        @StampedeBatch
        @StampedeSafe(ttl = "1m")
        CompletableFuture<Map<Integer, String>> translate(String language, Set<Integer> ids) {
            return CompletableFuture.supplyAsync(
                    () -> ids.stream().collect(Collectors.toMap(id -> id, id -> language + id)));
        }
    }
}
