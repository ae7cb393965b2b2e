package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.store.Store.Write;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.SmartLifecycle;

/** An abandoned ticket leaves nothing behind, whatever was happening to it. Leases here would last ten minutes. */
class AbandonTest extends FleetTest {

    private static final Address ADDRESS = new Address(1L, List.of("cache"));
    private static final WaitStrategy WITHOUT_BLOCKING = WaitStrategy.resumingOn(Runnable::run);

    private static final WaitStrategy OVERFLOWING = new WaitStrategy() {
        @Override
        public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
            throw new StackOverflowError();
        }

        @Override
        public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
            throw new StackOverflowError();
        }
    };

    private final Ticket ticket = Ticket.random(ADDRESS);
    private RedisProxy network;
    private Node node;
    private Store store;
    private RedisBackend backend;

    @BeforeEach
    void open() {
        network = closing(new RedisProxy(sharedRedis()));
        node = app(Mode.LEASE, Products.class)
                .onRedis(network.properties())
                .properties("stampede.defaults.lease.duration=10m", "stampede.redis.timeout=30s")
                .start();
        NamedCache cache = node.engine("products");
        store = cache.typedCaches().get(0).store();
        backend = (RedisBackend) cache.backend();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGrantThatArrivesAfterItsTicketWasAbandonedIsGivenBack(boolean ready) {
        network.holdAll();
        CompletableFuture<Admission> answer = admit(ticket, ready, WITHOUT_BLOCKING);

        abandon();
        abandon();
        network.mend();

        Admission admission = answer.join();
        assertNothingIsLeft();
        assertThat(admission).isEqualTo(Admission.Verdict.REFRESHED);
    }

    @Test
    void aReservationIsGivenBackWithTheGrantThatWasToReplaceIt() {
        admit(ticket, false, WaitStrategy.BLOCKING).join();
        assertThat(backend.leases()).isEqualTo(1);
        network.holdAll();
        CompletableFuture<Admission> answer = admit(ticket, true, WITHOUT_BLOCKING);

        abandon();
        network.mend();

        answer.join();
        assertNothingIsLeft();
    }

    @Test
    void aThrowableWhileAClaimIsAwaitedLeavesNoLease() {
        network.holdAll();
        assertThatThrownBy(() -> admit(ticket, true, OVERFLOWING)).isInstanceOf(StackOverflowError.class);

        abandon();
        network.mend();

        // Replies come in order, so the abandoned claim has been answered when a later claim has.
        Ticket later = Ticket.random(new Address(2L, List.of()));
        admit(later, true, WaitStrategy.BLOCKING).join();
        store.abandon(List.of(later), 0);
        assertNothingIsLeft();
    }

    @Test
    void anAbandonedClaimThatRedisNeverAnsweredIsNotGrantedOffline() {
        Queue<Runnable> continuations = new ArrayDeque<>();
        node.context().getBean("stampedeRedisNode", SmartLifecycle.class).stop();
        CompletableFuture<Admission> answer = admit(ticket, true, new WaitStrategy() {
            @Override
            public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
                return roundTrip.whenCompleteAsync((result, failure) -> {}, continuations::add);
            }

            @Override
            public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
                return wait;
            }
        });

        abandon();
        while (!continuations.isEmpty()) {
            continuations.remove().run();
        }

        assertThat(store.read(List.of(ADDRESS), WaitStrategy.BLOCKING)
                        .join()
                        .get(0)
                        .tickets())
                .isEmpty();
        assertThat(answer).isCompletedWithValue(Admission.Verdict.REFRESHED);
    }

    @Test
    void aThrowableBeforeAWriteIsSentLeavesNoLease() {
        admit(ticket, true, WaitStrategy.BLOCKING).join();
        Write withoutLifetime = new Write(ticket, store.prepare("v1"), null);

        assertThat(store.write(List.of(withoutLifetime), WaitStrategy.BLOCKING).join())
                .containsExactly(false);

        assertNothingIsLeft();
    }

    @Test
    void aThrowableWhileAWriteIsAwaitedLeavesNoLease() {
        admit(ticket, true, WaitStrategy.BLOCKING).join();
        long minute = 60_000_000_000L;
        Write write = new Write(ticket, store.prepare("v1"), new Lifetime(System.nanoTime(), minute, minute, 1, 0));
        network.holdAll();
        assertThatThrownBy(() -> store.write(List.of(write), OVERFLOWING)).isInstanceOf(StackOverflowError.class);

        abandon();
        network.mend();

        assertNothingIsLeft();
    }

    private CompletableFuture<Admission> admit(Ticket claimed, boolean ready, WaitStrategy waitStrategy) {
        return store.admit(List.of(new Claim(claimed, null, Need.COLD, null, ready, 0)), waitStrategy)
                .thenApply(admissions -> admissions.get(0));
    }

    private void abandon() {
        store.abandon(List.of(ticket), 0);
    }

    private void assertNothingIsLeft() {
        assertThat(backend.leases()).as("leases being renewed").isZero();
        await("Redis has neither a lease nor a ticket")
                .until(() -> sharedRedis()
                        .cli("HKEYS", prefix + ":{0}:e:products:1")
                        .lines()
                        .noneMatch(field -> field.startsWith("l:") || field.startsWith("t:")));
    }
}
