package io.stampede.spring.call;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

/** What a call that is kept warm may hold, and with whose arguments and context it runs. */
@Slow
class KeptCallTest extends FleetTest {

    private static final List<WeakReference<Object>> RESULTS = new CopyOnWriteArrayList<>();

    record Product(long id, String name) {}

    @EnableMethodSecurity
    static class Secured {}

    static class Labels {

        private final Database database;

        Labels(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "ofObject", ttl = "1h", keepWarm = "2h", key = "#product.id")
        public String ofObject(Product product) {
            return database.read(product.name());
        }

        @StampedeSafe(name = "ofText", ttl = "1h", keepWarm = "2h", key = "#id")
        public String ofText(long id, String name) {
            return database.read(name);
        }

        @StampedeBatch
        @StampedeSafe(name = "ofBatch", ttl = "1h", keepWarm = "2h", key = "#ids")
        public Map<Long, String> ofBatch(List<Long> ids, String name) {
            return Map.of(1L, database.read(name));
        }

        @StampedeSafe(name = "whole", ttl = "1h", keepWarm = "2h", key = "{#product, #id + ':' + #name.trim()}")
        public String whole(Product product, long id, String name) {
            return database.read(name);
        }

        @StampedeSafe(name = "large", ttl = "1h", keepWarm = "2h")
        public byte[] large() {
            byte[] result = new byte[1000];
            RESULTS.add(new WeakReference<>(result));
            return result;
        }

        @StampedeSafe(name = "consuming", ttl = "1h", keepWarm = "2h")
        public String consuming(List<String> words) {
            return database.read(words.remove(0));
        }

        @PreAuthorize("hasRole('staff')")
        @StampedeSafe(name = "secret", ttl = "1h", keepWarm = "2h")
        public String secret(long id) {
            return database.read(
                    id + SecurityContextHolder.getContext().getAuthentication().getName());
        }
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    private static void signIn(String name, String role) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(name, "", "ROLE_" + role));
    }

    @Test
    void anEvictedKeyIsNotLoadedFromOldArgumentsThatItsKeyLeavesOut() {
        Node node = app(Labels.class).start();
        Labels labels = node.bean(Labels.class);
        Function<String, List<String>> read = name -> List.of(
                labels.ofObject(new Product(1, name)),
                labels.ofText(1, name),
                labels.ofBatch(List.of(1L), name).get(1L));
        assertThat(read.apply("old")).containsOnly("old:v1");
        labels.whole(new Product(1, "kept"), 1, "kept");

        List.of("ofObject", "ofText", "ofBatch", "whole")
                .forEach(name -> node.cache(name).clear());

        await().during(ofMillis(700)).until(() -> database.loads() >= 5);
        assertThat(read.apply("new")).containsOnly("new:v1");
    }

    @Test
    void aKeptCallDoesNotHoldOnToItsLastResult() {
        RESULTS.clear();
        Node node = app(Labels.class).start();
        node.bean(Labels.class).large();
        node.cache("large").clear();
        await().until(() -> RESULTS.size() == 2);

        await().untilAsserted(() -> {
            System.gc();
            assertThat(RESULTS).map(WeakReference::get).containsOnlyNulls();
        });
    }

    @Test
    void aMethodThatChangesItsArgumentsIsRepeatedWithTheOriginalOnes() {
        Node node = app(Labels.class).start();
        Labels labels = node.bean(Labels.class);
        labels.consuming(new ArrayList<>(List.of("a", "b")));
        node.cache("consuming").clear();

        await().until(() -> node.engine("consuming").backgroundDisabledReason() != null);

        assertThat(database.calls()).map(Database.Call::key).containsExactly("a", "a");
        assertThat(labels.consuming(new ArrayList<>(List.of("b")))).isEqualTo("b:v1");
    }

    @Test
    void eachKeyIsRefreshedAsItsOwnReaderAndNeverAsOneWhoWasDenied() {
        Node node = app(Secured.class, Labels.class).start();
        Labels labels = node.bean(Labels.class);
        signIn("ann", "staff");
        labels.secret(1);
        signIn("bob", "staff");
        labels.secret(2);
        signIn("eve", "guest");
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(() -> labels.secret(3));

        node.cache("secret").clear();

        await().until(() -> database.loads() == 4);
        assertThat(database.calls()).map(Database.Call::key).containsExactlyInAnyOrder("1ann", "2bob", "1ann", "2bob");
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(() -> labels.secret(1));
    }

    @Test
    void aKeyIsKeptWarmWithoutANearCache() {
        Node node = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.keep-warm=1h", "stampede.defaults.near-cache=false")
                .start();
        node.bean(Products.class).find(1);
        node.cache("products").evict(1L);
        await().until(() -> database.loads() == 2);
    }
}
