package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.local.LocalBackend;
import io.stampede.core.local.LocalStore;
import io.stampede.core.policy.Policies;
import io.stampede.core.store.Address;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Admission.Verdict;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The life of a ticket, in fake time. The test plays the parts of the claimer and the offline store. */
class TicketsTest {

    private static final Address ADDRESS = new Address(42L, List.of());
    private static final Duration LEASE = Duration.ofSeconds(3);
    private static final Grant OFFLINE = new Grant.Offline(0);

    /** Records the action and the ticket of each call of lease.lua, and never answers. */
    private final class RecordingDriver implements RedisDriver, RedisDriver.Connection {
        @Override
        public CompletableFuture<List<?>> run(Command command) {
            byte[][] arguments = command.arguments();
            sent.add(new String(arguments[arguments.length - 4], UTF_8) + " "
                    + new String(arguments[arguments.length - 2], UTF_8));
            return new CompletableFuture<>();
        }

        @Override
        public boolean isCluster() {
            return false;
        }

        @Override
        public Connection connect() {
            return this;
        }

        @Override
        public Executor newConnectThreads() {
            return Runnable::run;
        }

        @Override
        public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void publish(String channel, String message) {}

        @Override
        public void close() {}
    }

    private final List<String> sent = new ArrayList<>();
    private final ManualTime time = new ManualTime();
    private final KeyLayout layout = new KeyLayout("shop", false);
    private final Partitions partitions = new Partitions(1, List::of, time);
    private final CommandExecutor commands =
            new CommandExecutor(new RecordingDriver(), layout, Duration.ofMillis(250), partitions, time, () -> 0.5);
    private final Leases leases =
            new Leases(new RedisContext(() -> "node", () -> {}, layout, commands, partitions), time);
    private final LocalStore local = new LocalBackend(time, new ValueCopier(), 1_000_000)
            .open("products", Policies.of("ttl=1m"), String.class, new Counts());
    private final Tickets tickets = new Tickets(local, leases, partitions);

    @BeforeEach
    void goOnline() {
        commands.connect().join();
        partitions.of(0).heartbeatAnswered();
        partitions.of(0).backlogReplayed();
    }

    @AfterEach
    void noLeaseIsLeft() {
        assertThat(leases.renewing()).isZero();
    }

    @Test
    void aLeaseIsRenewedThreeTimesInItsDurationUntilTheValueIsWritten() {
        Ticket ticket = granted(1, true, inRedis(1));

        pass(LEASE);
        tickets.written(ticket);
        pass(LEASE);

        assertThat(sent).containsExactly("RENEW 1", "RENEW 1", "RENEW 1");
        assertThat(tickets.grant(1)).isNull();
    }

    @Test
    void aGrantThatArrivesAfterItsTicketWasAbandonedIsGivenBack() {
        PendingClaim pending = tickets.begin(claim(1, true, 0));
        tickets.abandon(List.of(pending.ticket()), 0);
        assertThat(pending.freed()).isCompleted();

        tickets.accept(pending, inRedis(1));
        pending.answerWith(Verdict.GRANTED);

        assertThat(tickets.finish(List.of(pending))).containsExactly(Verdict.REFRESHED);
        pass(LEASE);
        assertThat(sent).containsExactly("ABANDON 1");
        assertThat(tickets.grant(1)).isNull();
    }

    @Test
    void aTicketIsEndedInRedisOnlyOnce() {
        List<Ticket> failed = List.of(granted(1, true, inRedis(1)));
        List<Ticket> unstored = List.of(granted(2, true, inRedis(2)));

        tickets.abandon(failed, 0);
        tickets.abandonUnstored(unstored);
        tickets.abandon(unstored, 0);
        tickets.abandonUnstored(failed);

        assertThat(sent).containsExactly("ABANDON 1", "WAIVE 2");
    }

    @Test
    void abandoningWaitsForRedisOnlyWhileThePartitionIsOnline() {
        assertThat(tickets.abandon(List.of(granted(1, true, inRedis(1))), 0)).isNotDone();
        Ticket second = granted(2, true, inRedis(2));

        partitions.of(0).goOffline(new IllegalStateException());

        assertThat(tickets.abandon(List.of(second), 0)).isCompleted();
        assertThat(sent).containsExactly("ABANDON 1", "ABANDON 2");
    }

    @Test
    void aReservationIsGivenBackIfItsSecondClaimIsTurnedAwayOrGrantedOffline() {
        granted(1, false, inRedis(1));
        PendingClaim turnedAway = tickets.begin(claim(1, true, 0));
        turnedAway.answerWith(Verdict.OUTDATED);
        assertThat(tickets.finish(List.of(turnedAway))).containsExactly(Verdict.OUTDATED);

        granted(2, false, inRedis(2));
        granted(2, true, OFFLINE);

        pass(LEASE);
        assertThat(sent).containsExactly("ABANDON 1", "ABANDON 2");
        assertThat(tickets.grant(2)).isEqualTo(OFFLINE);
    }

    @Test
    void aClaimWaitsForALoadThatTheOtherStoreGrantedUnlessItTakesThatOver() {
        Ticket offline = granted(1, true, OFFLINE);

        Admission.Held held = (Admission.Held) waitInRedis(claim(2, true, 0));
        assertThat(waitInRedis(claim(2, true, 1))).isNull();
        assertThat(tickets.waitForUnknownLoad(claim(2, true, 0), OFFLINE::equals))
                .isNull();
        assertThat(held.freed()).isNotDone();
        tickets.written(offline);

        assertThat(held.freed()).isCompleted();
        assertThat(waitInRedis(claim(2, true, 0))).isNull();
    }

    @Test
    void releasingALeaseLetsOthersLoadAndKeepsTheTicket() {
        Ticket hung = granted(1, true, inRedis(1));
        Admission.Held held = (Admission.Held) tickets.waitForUnknownLoad(claim(2, true, 0), OFFLINE::equals);

        tickets.releaseLease(List.of(hung));
        pass(LEASE);

        assertThat(sent).containsExactly("RELEASE 1");
        assertThat(held.freed()).isCompleted();
        assertThat(tickets.grant(1)).isInstanceOf(Grant.InRedis.class);
    }

    @Test
    void aReloadTimeLastsOnlyAsLongAsItsTicket() {
        Ticket ticket = granted(1, true, OFFLINE);
        tickets.setReloadTime(ticket, 7);
        assertThat(tickets.reloadTime(ticket)).isEqualTo(7);

        tickets.abandon(List.of(ticket), 0);
        tickets.setReloadTime(ticket, 8);

        assertThat(tickets.reloadTime(ticket)).isEqualTo(Lifetime.NO_RELOAD);
    }

    private Admission waitInRedis(Claim claim) {
        return tickets.waitForUnknownLoad(claim, Grant.InRedis.class::isInstance);
    }

    private static Claim claim(long id, boolean ready, long replaces) {
        return new Claim(new Ticket(id, ADDRESS), null, Need.COLD, null, ready, replaces);
    }

    private Grant inRedis(long id) {
        Lease lease = new Lease(layout.entry("products", ADDRESS.key()), List.of(), "aa", id, LEASE.toNanos());
        return new Grant.InRedis(lease, 1, time.now());
    }

    private Ticket granted(long id, boolean ready, Grant grant) {
        PendingClaim pending = tickets.begin(claim(id, ready, 0));
        tickets.accept(pending, grant);
        pending.answerWith(Verdict.GRANTED);
        assertThat(tickets.finish(List.of(pending))).containsExactly(Verdict.GRANTED);
        return pending.ticket();
    }

    private void pass(Duration duration) {
        for (long millis = 0; millis < duration.toMillis(); millis += 25) {
            time.advance(Duration.ofMillis(25));
            leases.tick();
        }
    }
}
