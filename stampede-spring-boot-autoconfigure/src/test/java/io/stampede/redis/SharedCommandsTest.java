package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Lookup;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Look-ups that claim, and commands that several callers share. Leases here would last ten minutes. */
class SharedCommandsTest extends FleetTest {

    private static final Address ADDRESS = new Address(1L, List.of("cache"));

    private RedisProxy network;
    private Node node;
    private Store store;

    @BeforeEach
    void open() {
        network = closing(new RedisProxy(sharedRedis()));
        node = app(Mode.LEASE, Products.class)
                .onRedis(network.properties())
                .properties("stampede.defaults.lease.duration=10m", "stampede.redis.timeout=30s")
                .start();
        store = node.engine("products").typedCaches().get(0).store();
    }

    @Test
    void aLookUpsLeaseIsGivenBackIfNoLoadUsesIt() {
        assertThat(lookUp(ADDRESS).get(0).tickets()).hasSize(1);

        await("the entry is gone")
                .until(() -> sharedRedis()
                        .cli("EXISTS", prefix + ":{0}:e:products:1")
                        .equals("0"));
    }

    @Test
    void aLookUpsTicketGoesToOneLoadAtMost() {
        Set<Long> tickets = lookUp(ADDRESS).get(0).tickets();

        store.newTicket(ADDRESS, tickets);

        assertThat(store.newTicket(ADDRESS, tickets).id()).isNotIn(tickets);
    }

    @Test
    void aDeclinedTicketGoesToNoLoad() {
        Set<Long> tickets = lookUp(ADDRESS).get(0).tickets();

        store.decline(tickets);

        assertThat(store.newTicket(ADDRESS, tickets).id()).isNotIn(tickets);
        assertThat(lookUp(ADDRESS).get(0).tickets()).doesNotContainAnyElementsOf(tickets);
    }

    @Test
    void aCommandThatNamesAnEntryTwiceClaimsItOnce() {
        List<Lookup> lookups = lookUp(ADDRESS, ADDRESS);

        assertThat(lookups.get(0).tickets()).hasSize(1).isEqualTo(lookups.get(1).tickets());
    }

    @Test
    void aLookUpLeavesAnotherLoadsLeaseAlone() {
        Store.Ticket ticket = Store.Ticket.random(ADDRESS);
        store.admit(List.of(new Store.Claim(ticket, null, Store.Need.COLD, null, true, 0)), WaitStrategy.BLOCKING)
                .join();

        Set<Long> listed = lookUp(ADDRESS).get(0).tickets();
        store.abandon(List.of(ticket), 0);

        assertThat(listed).containsExactly(ticket.id());
    }

    @Test
    void evictionsThatShareAMessageAllReachTheOtherNodeAndTheLog() {
        Products other = app(Mode.LEASE, Products.class).start().bean(Products.class);
        List<Long> ids =
                LongStream.range(1_000_000_000_000L, 1_000_000_000_200L).boxed().toList();
        ids.forEach(other::find);
        ids.forEach(database::write);

        network.holdAll();
        List<? extends CompletableFuture<?>> evictions = ids.stream()
                .map(id -> node.engine("products").backend().apply(List.of(new Change.Evict("products", id))))
                .toList();
        network.mend();
        evictions.forEach(CompletableFuture::join);

        assertThat(ids).allMatch(id -> other.find(id).equals(id + ":v2"));
        String messages = sharedRedis().cli("HGET", prefix + ":{0}:nodes", "seq");
        assertThat(Integer.parseInt(messages)).isLessThan(ids.size() / 2);
        assertThat(sharedRedis().cli("HLEN", prefix + ":{0}:log")).isEqualTo(messages);
    }

    private List<Lookup> lookUp(Address... addresses) {
        return store.readToLoad(List.of(addresses), WaitStrategy.BLOCKING).join();
    }
}
