package io.stampede.upgrade;

import static io.stampede.upgrade.app.ShopApplication.asTenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.upgrade.Node.Action;
import io.stampede.upgrade.Node.Call;
import io.stampede.upgrade.app.Catalogue.Query;
import io.stampede.upgrade.app.Product;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.transaction.support.TransactionTemplate;

/** Once an eviction on one node has returned, the other serves the old value neither from Redis nor from a near copy. */
class EvictionsTest extends MixedFleetTest {

    /** The least that is left of a node's lease on its near copies, which an unconfirmed eviction has to wait out. */
    private static final Duration NEAR_CACHE_LEASE_LEFT = Duration.ofMillis(500);

    @BothDirections
    void aKey(Node evicter, Node reader) {
        long id = newId();
        assertEvicts(evicter, app -> app.catalogue().changed(id), reader, product(id), product(newId()));
    }

    @BothDirections
    void aKeyThatIsARecord(Node evicter, Node reader) {
        Query query = new Query("tea " + newId(), 1, Set.of());
        Query nextPage = new Query(query.text(), 2, Set.of());
        assertEvicts(
                evicter,
                app -> app.catalogue().resultsChanged(query),
                reader,
                app -> app.catalogue().search(query),
                app -> app.catalogue().search(nextPage));
    }

    @BothDirections
    void allEntries(Node evicter, Node reader) {
        assertEvicts(evicter, app -> app.catalogue().allChanged(), reader, product(newId()), purchase(newId()));
    }

    @BothDirections
    void aClearOutsideAnyTenantReachesTenantsEntries(Node evicter, Node reader) {
        assertEvicts(
                evicter, app -> app.cache("products").clear(), reader, productOf("acme", newId()), purchase(newId()));
    }

    @BothDirections
    void aTenantsClear(Node evicter, Node reader) {
        long id = newId();
        Action clear = app -> asTenant("acme", () -> {
            app.cache("products").clear();
            return null;
        });
        assertEvicts(evicter, clear, reader, productOf("acme", id), productOf("globex", id));
    }

    @BothDirections
    void aTag(Node evicter, Node reader) {
        long customer = newId();
        assertEvicts(
                evicter, app -> app.catalogue().purchased(customer), reader, purchase(customer), purchase(newId()));
    }

    @BothDirections
    void anExpiry(Node evicter, Node reader) {
        long id = newId();
        assertEvicts(evicter, app -> app.cache("products").expire(id), reader, product(id), product(newId()));
    }

    @BothDirections
    void anExpiryLeavesTheValueToStaleIfError(Node evicter, Node reader) {
        long id = newId();
        Product old = nearCopy(reader, product(id));

        evicter.run(app -> app.cache("products").expire(id));
        reader.run(app -> app.database().goDown());

        assertThat(reader.get(product(id))).isEqualTo(old);
        assertThat(reader.loads()).isEqualTo(2);
    }

    @BothDirections
    void aPut(Node writer, Node reader) {
        long id = newId();
        Product replacement = Product.of(id);
        nearCopy(reader, product(id));

        writer.run(app -> app.cache("products").put(id, replacement));

        assertThat(reader.get(product(id))).isEqualTo(replacement);
        assertThat(List.of(writer.loads(), reader.loads())).containsExactly(0, 1);
    }

    @BothDirections
    void evictionsInATransactionWaitForTheCommit(Node evicter, Node reader) {
        long id = newId();
        long customer = newId();
        List<Call<Product>> reads = List.of(product(id), purchase(customer));
        List<Product> old = reads.stream().map(read -> nearCopy(reader, read)).toList();
        evicter.holdLoads();
        CompletableFuture<String> transaction =
                evicter.start(app -> app.bean(TransactionTemplate.class).execute(status -> {
                    app.catalogue().changed(id);
                    app.catalogue().purchased(customer);
                    return app.database().load("a query that keeps the transaction open");
                }));
        evicter.awaitLoads(1);
        assertThat(reads.stream().map(reader::get).toList()).isEqualTo(old);

        evicter.releaseLoads();
        transaction.join();

        assertThat(reads.stream().map(reader::get).toList()).doesNotContainAnyElementsOf(old);
        assertThat(reader.loads()).isEqualTo(4);
    }

    @BothDirections
    void aKeysEvictionFencesARunningLoad(Node evicter, Node loader) {
        long id = newId();
        assertFences(evicter, app -> app.catalogue().changed(id), loader, product(id));
    }

    @BothDirections
    void aTagsEvictionFencesARunningLoad(Node evicter, Node loader) {
        long customer = newId();
        assertFences(evicter, app -> app.catalogue().purchased(customer), loader, purchase(customer));
    }

    /** The transaction may have read the row before the eviction, although its load begins afterwards. */
    @BothDirections
    void anEvictionFencesTheLoadOfAnOlderTransaction(Node evicter, Node loader) {
        long id = newId();
        loader.holdLoads();
        CompletableFuture<Product> transaction =
                loader.start(app -> app.bean(TransactionTemplate.class).execute(status -> {
                    app.database().load("a query that keeps the transaction open");
                    return app.catalogue().find(id);
                }));
        loader.awaitLoads(1);

        evicter.run(app -> app.catalogue().changed(id));
        loader.releaseLoads();
        Product outdated = transaction.join();
        Product reloaded = evicter.get(product(id));

        assertThat(reloaded).isNotEqualTo(outdated);
        assertThat(loader.get(product(id))).isEqualTo(reloaded);
        assertThat(List.of(evicter.loads(), loader.loads())).containsExactly(1, 2);
    }

    /** Without a confirmation, evictions would be correct but slow. A busy machine may need several tries. */
    @BothDirections
    void theOtherNodeConfirmsAnEviction(Node evicter, Node reader) {
        await("an eviction that does not wait for the reader's lease to end").until(() -> {
            long id = newId();
            Product old = nearCopy(reader, product(id));
            long began = System.nanoTime();
            evicter.run(app -> app.catalogue().changed(id));
            long took = System.nanoTime() - began;
            assertThat(reader.get(product(id))).isNotEqualTo(old);
            return took < NEAR_CACHE_LEASE_LEFT.toNanos();
        });
    }

    /** The reader holds near copies of two entries, and must load only the evicted one again. */
    private static void assertEvicts(
            Node evicter, Action eviction, Node reader, Call<Product> evicted, Call<Product> spared) {
        Product kept = nearCopy(reader, spared);
        Product old = nearCopy(reader, evicted);

        evicter.run(eviction);
        Product reloaded = reader.get(evicted);

        assertThat(reloaded).isNotEqualTo(old);
        assertThat(evicter.get(evicted)).isEqualTo(reloaded);
        assertThat(reader.get(spared)).isEqualTo(kept);
        assertThat(List.of(evicter.loads(), reader.loads())).containsExactly(0, 3);
    }

    /** The load ends after the eviction, so neither node may serve its result to a later caller. */
    private static void assertFences(Node evicter, Action eviction, Node loader, Call<Product> read) {
        loader.holdLoads();
        CompletableFuture<Product> load = loader.start(read);
        loader.awaitLoads(1);

        evicter.run(eviction);
        loader.releaseLoads();
        Product outdated = load.join();
        Product reloaded = evicter.get(read);

        assertThat(reloaded).isNotEqualTo(outdated);
        assertThat(loader.get(read)).isEqualTo(reloaded);
        assertThat(List.of(evicter.loads(), loader.loads())).containsExactly(1, 1);
    }

    private static Call<Product> product(long id) {
        return app -> app.catalogue().find(id);
    }

    private static Call<Product> productOf(String tenant, long id) {
        return app -> asTenant(tenant, () -> app.catalogue().find(id));
    }

    private static Call<Product> purchase(long customer) {
        return app -> app.catalogue().lastPurchase(customer);
    }
}
