package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

class YoursTest extends FleetTest {

    @EveryMode
    void methodsOverloadsAndBeansHaveEntriesOfTheirOwn(Mode mode) {
        Node node = app(mode, TwoBeans.class).start();
        Texts english = node.context().getBean("english", Texts.class);
        Texts french = node.context().getBean("french", Texts.class);

        for (int i = 0; i < 2; i++) {
            assertThat(List.of(
                            english.brief("1"),
                            english.full("1"),
                            english.full(1),
                            english.full(1L),
                            french.brief("1")))
                    .containsExactly("en brief 1", "en full 1", "en int 1", "en long 1", "fr brief 1");
        }
        assertThat(database.loads()).isEqualTo(5);
        assertThat(node.stampede().cacheNames())
                .contains("english.brief", "french.brief", "english.full(int)", "english.full(String)");
    }

    @EveryMode
    void argumentsThatPrintAlikeHaveEntriesOfTheirOwn(Mode mode) {
        Texts texts = app(mode, TwoBeans.class).start().context().getBean("english", Texts.class);

        for (int i = 0; i < 2; i++) {
            assertThat(List.of(
                            texts.join("a,b"),
                            texts.join("a", "b"),
                            texts.join((Object) null),
                            texts.join("null"),
                            texts.join(42),
                            texts.join("42")))
                    .containsExactly(
                            "en String", "en String String", "en null", "en String", "en Integer", "en String");
        }
        assertThat(database.loads()).isEqualTo(6);
    }

    @Test
    void applicationsOnOneRedisHaveEntriesOfTheirOwn() {
        App app = app(Mode.LEASE, Products.class);
        app.start().bean(Products.class).find(1);
        database.write(1L);

        Node other =
                app.properties("spring.application.name=" + prefix + "-other").start();

        assertThat(other.bean(Products.class).find(1)).isEqualTo("1:v2");
    }

    @EveryMode
    void tenantsHaveEntriesOfTheirOwn(Mode mode) {
        StampedeCache cache = app(mode, Products.class, Tenant.class).start().cache("products");
        List<String> tenants = Arrays.asList("a", "b", "a\"/1", "null", null);
        Supplier<List<Boolean>> held = () -> tenants.stream()
                .map(tenant -> Tenant.as(tenant, () -> cache.contains(1)))
                .toList();
        tenants.forEach(tenant -> Tenant.as(tenant, () -> cache.get(1, () -> "of " + tenant)));

        tenants.forEach(tenant -> assertThat(Tenant.as(tenant, () -> cache.get(1, () -> "missed")))
                .isEqualTo("of " + tenant));
        Tenant.run("a", cache::clear);
        assertThat(held.get()).containsExactly(false, true, true, true, true);
        Tenant.run("b", () -> cache.evict(1));
        assertThat(held.get()).containsExactly(false, false, true, true, true);
        cache.clear();
        assertThat(held.get()).containsOnly(false);
    }

    @EveryMode
    void aCacheThatIsNotScopedIsSharedByTenants(Mode mode) {
        Products products = app(mode, Products.class, Tenant.class)
                .properties("stampede.caches.products.scoped=false")
                .start()
                .bean(Products.class);
        Tenant.as("a", () -> products.find(1));
        Tenant.as("b", () -> products.find(1));
        assertThat(database.loads()).isOne();

        Tenant.run("b", () -> products.update(1));

        assertThat(Tenant.as("a", () -> products.find(1))).isEqualTo("1:v2");
    }

    @Test
    void argumentsThatCannotBeKeysShareNoEntry() {
        Texts texts = app(TwoBeans.class).start().context().getBean("english", Texts.class);

        assertThat(texts.join(new Object())).isEqualTo("en Object");
        assertThat(texts.join(Thread.currentThread())).endsWith("Thread");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Configuration(proxyBeanMethods = false)
    static class TwoBeans {
        @Bean
        Texts english(Database database) {
            return new Texts("en", database);
        }

        @Bean
        Texts french(Database database) {
            return new Texts("fr", database);
        }
    }

    static class Texts {
        private final String language;
        private final Database database;

        Texts(String language, Database database) {
            this.language = language;
            this.database = database;
        }

        @StampedeSafe(ttl = "1m")
        String brief(String id) {
            return load("brief " + id);
        }

        @StampedeSafe(ttl = "1m")
        String full(String id) {
            return load("full " + id);
        }

        @StampedeSafe(ttl = "1m")
        String full(int id) {
            return load("int " + id);
        }

        @StampedeSafe(ttl = "1m")
        String full(long id) {
            return load("long " + id);
        }

        @StampedeSafe(ttl = "1m")
        String join(Object... parts) {
            return load(Arrays.stream(parts)
                    .map(part -> part == null ? "null" : part.getClass().getSimpleName())
                    .collect(Collectors.joining(" ")));
        }

        private String load(String text) {
            database.read(text);
            return language + " " + text;
        }
    }

    static class Limits implements Serializable {
        private static final long serialVersionUID = 1;

        int perDay;
    }

    static class Plans {
        private final Limits defaults = new Limits();

        @Autowired
        Database database;

        @StampedeSafe(ttl = "1m")
        public List<Limits> limits() {
            database.read("limits");
            return List.of(defaults);
        }
    }

    @EveryMode
    void serializableDataInABeansFinalFieldIsCopiedAndReachesOtherNodes(Mode mode) {
        List<Node> nodes = pair(app(mode, Plans.class));
        Plans plans = nodes.get(0).bean(Plans.class);
        plans.limits();

        plans.limits().get(0).perDay++;

        assertThat(plans.limits().get(0).perDay).isZero();
        assertThat(nodes.get(1).bean(Plans.class).limits().get(0).perDay).isZero();
        assertThat(database.loads()).isOne();
    }
}
