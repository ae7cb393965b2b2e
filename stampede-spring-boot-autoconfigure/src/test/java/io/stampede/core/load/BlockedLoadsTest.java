package io.stampede.core.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Callers who hold connections wait for a flight. The pool counts how often it and its threads are looked at. */
class BlockedLoadsTest {

    private static final Duration ONE_POLL = Duration.ofMillis(6);

    private final ManualTime time = new ManualTime();
    private final TestEngine engine = new TestEngine(time, "ttl=10m");
    private boolean poolIsEmpty;
    private int looksAtPool;
    private int looksAtThreads;
    private Flight flight;

    private final BlockedLoads blockedLoads = new BlockedLoads(
            new ConnectionPools() {
                @Override
                public boolean isHeldOutsideTransaction() {
                    return false;
                }

                @Override
                public boolean find() {
                    return true;
                }

                @Override
                public boolean haveWaiters(Runnable onConnection) {
                    looksAtPool++;
                    return poolIsEmpty;
                }

                @Override
                public boolean isWaiting(Thread thread) {
                    looksAtThreads++;
                    return poolIsEmpty;
                }
            },
            time);

    @BeforeEach
    void startLoad() {
        assertThat(engine.read(1)).isNotDone();
        flight = Flights.of(engine.typedCache).all().findFirst().orElseThrow();
    }

    private List<CompletableFuture<Outcome>> join(int callers) {
        List<CompletableFuture<Outcome>> waits =
                Stream.generate(CompletableFuture<Outcome>::new).limit(callers).toList();
        waits.forEach(wait -> blockedLoads.endWaitIfBlocked(flight, wait));
        return waits;
    }

    @Test
    void allWaitersShareOnePollWhichEndsWithTheLastWait() {
        List<CompletableFuture<Outcome>> waits = join(100);

        time.advance(ONE_POLL);
        assertThat(looksAtPool).isEqualTo(1);
        time.advance(ONE_POLL);
        assertThat(looksAtPool).isEqualTo(2);
        assertThat(waits).noneMatch(CompletableFuture::isDone);

        waits.forEach(wait -> wait.cancel(false));
        time.advance(Duration.ofSeconds(1));
        assertThat(looksAtPool).isEqualTo(2);

        join(1);
        time.advance(ONE_POLL);
        assertThat(looksAtPool).isEqualTo(3);
    }

    @Test
    void oneLookAtABlockedLoadEndsAllWaitsForIt() {
        List<CompletableFuture<Outcome>> waits = join(100);
        poolIsEmpty = true;

        blockedLoads.watch(flight.load(), engine.cache, () -> {
            time.advance(ONE_POLL);
            return null;
        });

        assertThat(waits).allSatisfy(wait -> assertThat(wait).isCompletedWithValue(Outcome.Signal.RETRY));
        assertThat(looksAtThreads).isEqualTo(1);
    }
}
