package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.faults.Monitor.Seen;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The rules that hosted servers enforce, checked against what a plain server sees. */
@Slowest
class HostedServerTest extends FaultTest {

    private final RedisServer redis = ownRedis();

    private Node shop(String... properties) {
        return products(redis.properties())
                .with(Catalogue.class)
                .prepared(context -> context.registerBean(
                        JdbcTransactionManager.class,
                        () -> new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"))))
                .properties(NO_COPIES, "stampede.defaults.mode=LEASE")
                .properties(properties)
                .start();
    }

    @Test
    void scriptsNameEveryKeyAndNoRequestHasOver3000Arguments() throws IOException {
        Monitor monitor = closing(new Monitor(redis));
        Node node = shop(
                "stampede.caches.products.upstream=db",
                "stampede.upstreams.db.concurrency=auto",
                "stampede.upstreams.db.rate=1000/1m");
        List<String> skus = IntStream.range(0, 1200).mapToObj(i -> "sku" + i).toList();
        Catalogue catalogue = node.bean(Catalogue.class);

        catalogue.findAll(skus);
        assertThat(catalogue.findAll(skus)).containsEntry("sku1199", "sku1199:v1");
        assertThat(database.loads()).isEqualTo(1200);
        skus.forEach(database::write);
        new TransactionTemplate(node.bean(JdbcTransactionManager.class)).executeWithoutResult(status -> {
            find(node, 1);
            node.cache("products").put(2, "put");
            node.cache("products").expire(3);
            skus.forEach(node.cache(Catalogue.NAME)::evict);
        });
        assertThat(catalogue.findAll(skus).values()).allMatch(row -> row.endsWith(":v2"));
        node.cache("products").get(4, () -> "value");
        node.cache("products").expire(4);
        node.cache(Catalogue.NAME).contains("sku1");
        node.stampede().evictTag("{tag4}");
        await("a heartbeat reads a key count")
                .until(() -> redis.cli("INFO", "commandstats").contains("pfcount"));

        List<String> named = List.of();
        Set<String> kinds = new TreeSet<>();
        for (Seen command : monitor.drain()) {
            assertThat(command.words().size()).isLessThanOrEqualTo(3000);
            if (command.callsScript()) {
                named = command.keys();
            } else if (command.inScript()) {
                for (String word : command.words()) {
                    if (word.startsWith(key(""))) {
                        assertThat(named.contains(word))
                                .as("%s is named for %s", word, command)
                                .isTrue();
                        kinds.add(word.substring(key("").length()).split("[:{]", -1)[0]);
                    }
                }
            }
        }
        assertThat(kinds)
                .as("the kinds of key that were touched")
                .contains("e", "g", "k", "l", "nodes", "probe", "stamps", "u");
    }

    @Test
    void aHitTakesOneRequestUnlessTheEntryIsInAGroupThatItsReaderDoesNotKnow() throws IOException {
        Node node = shop();
        Catalogue catalogue = node.bean(Catalogue.class);
        catalogue.findAll(List.of("a"));
        Monitor monitor = closing(new Monitor(redis));

        catalogue.findAll(List.of("a"));
        assertThat(requestsForEntries(monitor)).hasSize(1);

        assertThat(node.cache(Catalogue.NAME).<String>get("a", () -> "loaded")).isEqualTo("a:v1");
        assertThat(requestsForEntries(monitor)).hasSize(2);

        node.stampede().evictTag("{tag1}");
        assertThat(node.cache(Catalogue.NAME).<String>get("a", () -> "loaded")).isEqualTo("loaded");
    }

    private List<Seen> requestsForEntries(Monitor monitor) throws IOException {
        List<Seen> requests = new ArrayList<>(monitor.drain());
        requests.removeIf(
                command -> !command.callsScript() || !command.keys().get(0).startsWith(key("e:")));
        return requests;
    }

    /** A full server with the policy {@code volatile-ttl} drops the keys that expire soonest. */
    @Test
    void bookkeepingKeysOutliveTheEntries() {
        Node node = shop(
                "stampede.caches.products.ttl=30d",
                "stampede.caches.products.upstream=db",
                "stampede.upstreams.db.rate=1000/1m");

        find(node, 1);
        node.bean(Catalogue.class).findAll(List.of("a"));

        long entry = secondsLeft(entry(1));
        assertThat(entry).isGreaterThan(20 * 86_400);
        await().untilAsserted(() -> assertThat(List.of("nodes", "stamps", "u:db", "u:db:quota"))
                .allSatisfy(name -> assertThat(secondsLeft(key(name))).as(name).isGreaterThan(entry)));
    }

    /** The filler is written after the entries, so Redis would drop the entries first if it saw no use of them. */
    @Test
    void aFullServerKeepsWhatIsReadFromNearCopies() throws IOException {
        redis.cli("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory-samples", "64");
        App app = products(redis.properties()).with(Catalogue.class).properties("stampede.defaults.mode=LEASE");
        Node node = app.start();
        List<String> skus = IntStream.range(0, 500).mapToObj(i -> "sku" + i).toList();
        node.bean(Catalogue.class).findAll(skus);
        find(node, 1);
        await().until(() -> secondsUnused(entry(1)) >= 1);
        redis.cli("EVAL", "for i = 1, 2000 do redis.call('SETRANGE', 'filler' .. i, 8000, 'x') end", "0");
        Monitor monitor = closing(new Monitor(redis));
        AtomicInteger rounds = new AtomicInteger();

        await().atMost(Duration.ofSeconds(20))
                .pollInterval(Duration.ofMillis(50))
                .until(() -> {
                    node.bean(Catalogue.class).findAll(skus);
                    rounds.incrementAndGet();
                    return secondsUnused("filler2000") >= 5;
                });
        assertThat(requestsForEntries(monitor)).hasSizeLessThan(rounds.get() / 2);
        assertThat(secondsUnused(entry(1))).as("an entry that nobody reads").isGreaterThanOrEqualTo(5);
        monitor.close();
        redis.cli("CONFIG", "SET", "maxmemory", "12mb");
        await("Redis has dropped keys").until(() -> Long.parseLong(redis.cli("DBSIZE")) < 2000);

        assertThat(app.start().bean(Catalogue.class).findAll(skus)).hasSize(500);
        assertThat(database.loads()).isEqualTo(501);
    }

    private long secondsUnused(String key) {
        return Long.parseLong(redis.cli("OBJECT", "IDLETIME", key));
    }

    private long secondsLeft(String key) {
        return Long.parseLong(redis.cli("TTL", key));
    }
}
