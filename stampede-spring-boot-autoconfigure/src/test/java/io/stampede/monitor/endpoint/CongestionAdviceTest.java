package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeSafe;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import java.time.Duration;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cache with no limit advises one if its loads do worse while many run. The upstreams here run on virtual time. */
class CongestionAdviceTest extends OperatorTest {

    private static final long LOAD = Duration.ofMillis(20).toNanos();

    static class Calls {

        @StampedeSafe(name = "items", ttl = "1h", key = "#id")
        public CompletableFuture<String> find(int id, IntFunction<CompletableFuture<String>> upstream) {
            return upstream.apply(id);
        }
    }

    private Node node;
    private ManualTime time;
    private int nextId;
    private int running;

    private void start(String... properties) {
        node = watched(app(Calls.class, ManualTime.class))
                .properties(properties)
                .start();
        time = node.bean(ManualTime.class);
    }

    private CompletableFuture<String> answerAfter(long nanos) {
        CompletableFuture<String> answer = new CompletableFuture<>();
        running++;
        time.after(nanos, () -> {
            running--;
            answer.complete("value");
        });
        return answer;
    }

    private CompletableFuture<String> failAfter(long nanos) {
        CompletableFuture<String> answer = new CompletableFuture<>();
        time.after(nanos, () -> answer.completeExceptionally(new IllegalStateException("503")));
        return answer;
    }

    private IntFunction<CompletableFuture<String>> queuesPast(int slots) {
        Queue<Long> freeAt = new PriorityQueue<>();
        return id -> {
            long begins = freeAt.size() < slots ? time.now() : Math.max(time.now(), freeAt.remove());
            freeAt.add(begins + LOAD);
            return answerAfter(begins + LOAD - time.now());
        };
    }

    /** Asks for so many new keys, one in each interval, and lets their loads end. */
    private void send(int keys, Duration interval, IntFunction<CompletableFuture<String>> upstream) {
        List<CompletableFuture<String>> calls = IntStream.range(0, keys)
                .mapToObj(i -> {
                    time.advance(interval);
                    return node.bean(Calls.class).find(nextId++, upstream);
                })
                .toList();
        pass(node, 10);
        await().until(() -> calls.stream().allMatch(CompletableFuture::isDone));
    }

    private List<Recommendation> advice() {
        return report(node, "items").advice().stream()
                .filter(advice -> advice.code() == Code.POSSIBLE_CONGESTION)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 8, 32})
    void anUpstreamThatQueuesRaisesAdviceWhichEndsWithinTenMinutes(int slots) {
        start();
        send(200, Duration.ZERO, queuesPast(slots));
        assertThat(advice()).hasSize(1);

        pass(node, 600);
        assertThat(advice()).isEmpty();
    }

    @Test
    void theAdviceGivesItsFiguresAndLinesThatTurnTheLimitOn() {
        start();
        send(200, Duration.ZERO, queuesPast(8));

        String message = advice().get(0).message();
        assertThat(message)
                .contains("more than 128 loads ran at once", "quickest of 72 took 340 ms, against 20 ms")
                .contains("may be congestion");
        start(Pattern.compile("stampede\\.\\S+=\\S+")
                .matcher(message)
                .results()
                .map(MatchResult::group)
                .toArray(String[]::new));
        assertThat(node.engine("items").upstream().limits().automatic()).isTrue();
    }

    @Test
    void anUpstreamThatRefusesCallsPastEightRaisesAdvice() {
        start();
        send(400, Duration.ofMillis(1), id -> running < 8 ? answerAfter(LOAD) : failAfter(1));

        assertThat(advice())
                .singleElement()
                .satisfies(
                        advice -> assertThat(advice.message()).containsPattern("(\\d+) of \\1 failed, against 0 of 4"));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void anUpstreamWithRoomAndUnevenLoadsRaisesNone(long seed) {
        start();
        Random random = new Random(seed);
        IntFunction<CompletableFuture<String>> uneven =
                id -> answerAfter((long) (5 * LOAD * Math.exp(0.7 * random.nextGaussian())));
        send(300, Duration.ofMillis(200), uneven);
        send(200, Duration.ZERO, uneven);

        assertThat(advice()).isEmpty();
    }

    @Test
    void aSlowTenantRaisesNoneThoughItMakesMostOfTheLoads() {
        start();
        send(100, Duration.ofMillis(50), id -> answerAfter(LOAD));
        send(1000, Duration.ofMillis(5), id -> answerAfter(id % 10 == 0 ? LOAD : 150 * LOAD));

        assertThat(advice()).isEmpty();
    }

    @Test
    void failuresThatDoNotFollowTheConcurrencyRaiseNone() {
        start();
        IntFunction<CompletableFuture<String>> flaky = id -> id % 2 == 0 ? answerAfter(LOAD) : failAfter(LOAD);
        send(100, Duration.ofMillis(50), flaky);
        send(200, Duration.ZERO, flaky);

        assertThat(advice()).isEmpty();
    }

    @Test
    void upstreamNoneSilencesTheAdvice() {
        start(ITEMS + "upstream=none");
        send(200, Duration.ZERO, queuesPast(8));

        assertThat(advice()).isEmpty();
    }
}
