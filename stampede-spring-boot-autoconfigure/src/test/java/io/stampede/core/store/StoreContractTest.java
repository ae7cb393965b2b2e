package io.stampede.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.store.Store.Write;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What the read path relies on, of every store. */
@ParameterizedClass
@ValueSource(strings = {"LOCAL", "LOCAL with Redis", "XFETCH", "LEASE", "LEASE without Redis"})
class StoreContractTest extends FleetTest {

    private static final Address ADDRESS = new Address(1L, List.of("cache", "tag"));
    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    @Parameter
    String kind;

    private Store store;
    private Backend backend;

    @BeforeEach
    void open() {
        App app = app(Mode.valueOf(kind.split(" ", -1)[0]), Products.class)
                .properties("stampede.defaults.near-cache=false");
        if (kind.endsWith("with Redis")) {
            app.onRedis(sharedRedis().properties());
        } else if (kind.endsWith("without Redis")) {
            RedisServer gone = closing(RedisServer.start());
            gone.kill();
            app.onRedis(gone.properties());
        }
        NamedCache cache = app.start().engine("products");
        store = cache.typedCaches().get(0).store();
        backend = cache.backend();
    }

    @Test
    void aWriteWithItsTicketIsReadBackWithItsTiming() {
        Ticket ticket = granted();
        assertThat(read().tickets()).containsExactly(ticket.id());

        assertThat(write(ticket, "v1")).isTrue();

        Lookup lookup = read();
        assertThat(lookup.tickets()).isEmpty();
        assertThat(lookup.entry().value()).isEqualTo("v1");
        assertThat(lookup.entry().lifetime())
                .extracting(Lifetime::life, Lifetime::delta, Lifetime::jitterPosition)
                .containsExactly(MINUTE, 4e8, 0.25f);
    }

    @Test
    void aWriteWithoutATicketIsRefused() {
        Ticket abandoned = granted();
        store.abandon(List.of(abandoned), 0).join();

        assertThat(write(abandoned, "v1")).isFalse();
        assertThat(write(Ticket.random(ADDRESS), "v1")).isFalse();
        assertThat(read().entry()).isNull();
    }

    @Test
    void everyKindOfEvictionVoidsTicketsAndOutdatesEarlierTransactions() {
        for (Change change : List.of(
                new Change.Evict("products", 1L), new Change.Expire("products", 1L), new Change.EvictGroup("tag"))) {
            long transactionBegan = System.nanoTime();
            Ticket ticket = granted();

            backend.apply(List.of(change)).join();

            assertThat(read().tickets()).isEmpty();
            assertThat(admit(Ticket.random(ADDRESS), null, transactionBegan)).isEqualTo(Admission.Verdict.OUTDATED);
            assertThat(write(ticket, "old")).isFalse();
        }
        Ticket later = Ticket.random(ADDRESS);
        assertThat(admit(later, null, System.nanoTime())).isEqualTo(Admission.Verdict.GRANTED);
        assertThat(write(later, "new")).isTrue();
    }

    @Test
    void aLaterLoadsWriteVoidsAnEarlierTicketButNotTheOtherWayRound() {
        Ticket first = granted();
        Ticket second = grantedAfter(first);
        Ticket third = grantedAfter(second);

        assertThat(List.of(write(second, "2"), write(first, "1"), write(third, "3")))
                .containsExactly(true, false, true);
        assertThat(read().entry().value()).isEqualTo("3");
    }

    @Test
    void aClaimMustHaveSeenTheLatestWrite() {
        write(granted(), "v1");

        assertThat(admit(Ticket.random(ADDRESS), null, null)).isEqualTo(Admission.Verdict.REFRESHED);
        assertThat(write(granted(), "v2")).isTrue();
    }

    @Test
    void aTicketThatMayHaveComeWithALookUpIsFencedLikeAnyOther() {
        long transactionBegan = System.nanoTime();
        Ticket evicted = lookUpToLoad();
        assertThat(admit(evicted, null, null)).isEqualTo(Admission.Verdict.GRANTED);

        backend.apply(List.of(new Change.EvictGroup("tag"))).join();

        assertThat(write(evicted, "old")).isFalse();
        assertThat(admit(lookUpToLoad(), null, transactionBegan)).isEqualTo(Admission.Verdict.OUTDATED);
        Ticket later = lookUpToLoad();
        assertThat(admit(new Claim(later, null, Need.COLD, null, true, Claim.ANY_LEASE)))
                .isEqualTo(Admission.Verdict.GRANTED);
        assertThat(write(later, "new")).isTrue();
    }

    private Ticket lookUpToLoad() {
        List<Lookup> found =
                store.readToLoad(List.of(ADDRESS), WaitStrategy.BLOCKING).join();
        return store.newTicket(ADDRESS, found.get(0).tickets());
    }

    private Lookup read() {
        return store.read(List.of(ADDRESS), WaitStrategy.BLOCKING).join().get(0);
    }

    private Admission admit(Ticket ticket, Entry seen, Long began) {
        return admit(new Claim(ticket, seen, Need.COLD, began, true, 0));
    }

    private Admission admit(Claim claim) {
        return store.admit(List.of(claim), WaitStrategy.BLOCKING).join().get(0);
    }

    private Ticket granted() {
        Ticket ticket = Ticket.random(ADDRESS);
        assertThat(admit(ticket, read().entry(), null)).isEqualTo(Admission.Verdict.GRANTED);
        return ticket;
    }

    private Ticket grantedAfter(Ticket overtaken) {
        Ticket ticket = Ticket.random(ADDRESS);
        assertThat(admit(new Claim(ticket, null, Need.COLD, null, true, overtaken.id())))
                .isEqualTo(Admission.Verdict.GRANTED);
        return ticket;
    }

    private boolean write(Ticket ticket, String value) {
        Lifetime lifetime = new Lifetime(System.nanoTime(), MINUTE, MINUTE, 4e8, 0.25f);
        return store.write(List.of(new Write(ticket, store.prepare(value), lifetime)), WaitStrategy.BLOCKING)
                .join()
                .get(0);
    }
}
