package io.stampede.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.stampede.Mode;
import io.stampede.bootstrap.StampedeAdvisor;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.Advised;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.annotation.Bean;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Mono;

@Slow
class AdoptedReadsTest extends AdoptingTest {

    @CacheConfig(cacheNames = "a")
    static class Shop {
        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @Cacheable
        public String find(long id) {
            return database.read(id);
        }

        @Cacheable(key = "#id", sync = true)
        public Optional<String> optional(Long id) {
            return Optional.of(database.read(id));
        }

        @Cacheable
        public CompletableFuture<String> future(long id) {
            return CompletableFuture.supplyAsync(() -> database.read(id));
        }

        @Cacheable
        public Mono<String> mono(long id) {
            return Mono.fromCallable(() -> database.read(id));
        }

        @Cacheable(key = "#root.caches[0].name + #root.methodName + #p0", condition = "#missing == null")
        public String lenient(long id) {
            return database.read(id);
        }

        @Cacheable(key = "#missing")
        public String misspelt(long id) {
            return database.read(id);
        }

        @Cacheable
        public String varargs(String first, String... more) {
            return database.read(first);
        }

        @Cacheable
        public void once(String what) {
            database.read(what);
        }

        @Cacheable("other")
        public String other(long id) {
            return database.read(id);
        }

        @CacheEvict
        public void changed(long id) {}
    }

    @LocalAndLease
    void aHerdOnTwoNodesLoadsOnce(Mode mode) {
        List<Node> nodes = pair(adopting(mode, Shop.class));
        Gate load = database.holdNext();
        Caller<String> leader = call(() -> nodes.get(0).bean(Shop.class).find(1));
        load.awaitArrival();
        List<Caller<String>> herd =
                callers(6, i -> nodes.get(i % 2).bean(Shop.class).find(1));
        herd.forEach(Caller::awaitWaiting);
        load.open();

        assertThat(results(herd)).containsOnly(leader.get());
        assertThat(database.loads()).isOne();
    }

    @LocalAndLease
    void anEvictionDuringALoadIsNotLost(Mode mode) {
        List<Node> nodes = pair(adopting(mode, Shop.class));
        Gate load = database.holdNext();
        Caller<String> slow = call(() -> nodes.get(0).bean(Shop.class).find(1));
        load.awaitArrival();
        database.write(1L);
        nodes.get(1).bean(Shop.class).changed(1);
        load.open();
        slow.get();

        assertThat(nodes.get(0).bean(Shop.class).find(1)).isEqualTo("1:v2");
    }

    @LocalAndLease
    void allReturnTypesShareAnEntry(Mode mode) {
        Shop shop = adopting(mode, Shop.class).start().bean(Shop.class);

        assertThat(List.of(
                        shop.mono(1).block(),
                        shop.find(1),
                        shop.optional(1L).orElseThrow(),
                        shop.future(1).join()))
                .containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @LocalAndLease
    void keysAndExpressionsMeanWhatTheyMeanToSpring(Mode mode) {
        Node node = adopting(mode, Shop.class).start();
        Shop shop = node.bean(Shop.class);
        Cache cache = node.bean(ConcurrentMapCacheManager.class).getCache("a");
        shop.lenient(1);
        shop.varargs("x", "y", "z");
        shop.once("job");
        shop.once("job");

        assertThat(database.loads()).isEqualTo(3);
        assertThat(cache.get("alenient1", String.class)).isEqualTo("1:v1");
        assertThat(cache.get(new SimpleKey("x", "y", "z"), String.class)).isEqualTo("x:v1");
        assertThatIllegalArgumentException().isThrownBy(() -> shop.misspelt(1)).withMessageContaining("Null key");
        assertThatIllegalArgumentException().isThrownBy(() -> shop.optional(null));
    }

    @Test
    void aCacheThatIsNotNamedStaysWithSpring() {
        Node node = adopting(Mode.LOCAL, Shop.class).start();
        node.bean(Shop.class).other(1);

        assertThat(node.stampede().cacheNames()).containsExactly("a");
        assertThat(entriesOfSpring(node, "other")).containsOnlyKeys(1L);
    }

    @Test
    void turningStampedeOffGivesTheCacheBackToSpring() {
        Node node = adopting(Mode.LOCAL, Shop.class)
                .properties("stampede.enabled=false")
                .start();
        node.bean(Shop.class).find(1);

        assertThat(entriesOfSpring(node, "a")).containsOnlyKeys(1L);
    }

    private static Map<Object, Object> entriesOfSpring(Node node, String name) {
        return ((ConcurrentMapCache) node.bean(CacheManager.class).getCache(name)).getNativeCache();
    }

    @Cacheable("a")
    interface Labels {
        String label(long id);
    }

    static class Colours implements Labels {
        @Override
        public String label(long id) {
            return "colour " + hidden();
        }

        private long hidden() {
            return System.nanoTime();
        }
    }

    static class Sizes implements Labels {
        @Override
        public String label(long id) {
            return "size";
        }
    }

    static class Typed {
        @Cacheable("a")
        public Object anything(long id) {
            return id;
        }
    }

    @LocalAndLease
    void beansAndRelatedTypesShareEntriesButNeverGetAValueOfAnotherType(Mode mode) {
        Node node = adopting(mode, Colours.class, Sizes.class, Typed.class).start();
        String colour = node.bean(Colours.class).label(1);

        assertThat(node.bean(Sizes.class).label(1)).isEqualTo(colour);
        assertThat(node.bean(Typed.class).anything(1)).isEqualTo(colour);
        assertThat(node.bean(Typed.class).anything(2)).isEqualTo(2L);
        assertThat(node.bean(Sizes.class).label(2)).isEqualTo("size");
    }

    @Test
    void springsAdviceIsNotInTheWayOfAHit() {
        Advised proxy = (Advised) adopting(Mode.LOCAL, Typed.class).start().bean(Typed.class);

        assertThat(proxy.getAdvisors()).singleElement().isInstanceOf(StampedeAdvisor.class);
    }

    static class Outer {
        private final Shop shop;

        Outer(Shop shop) {
            this.shop = shop;
        }

        @Cacheable("a")
        public String find(long id) {
            return shop.find(id);
        }

        @Cacheable("a")
        public CompletableFuture<String> findElsewhere(long id) {
            return CompletableFuture.supplyAsync(() -> shop.find(id));
        }
    }

    @LocalAndLease
    void twoLayersWithOneKeyDoNotWaitForEachOther(Mode mode) {
        Outer outer = adopting(mode, Shop.class, Outer.class).start().bean(Outer.class);

        assertThat(outer.find(1)).isEqualTo("1:v1");
        assertThat(outer.findElsewhere(2)).succeedsWithin(Duration.ofSeconds(10));
        assertThat(database.loads()).isEqualTo(2);
    }

    @LocalAndLease
    void tenantsHaveTheirOwnEntries(Mode mode) {
        Shop shop = adopting(mode, Shop.class, Tenant.class).start().bean(Shop.class);
        List.of("x", "y").forEach(tenant -> Tenant.run(tenant, () -> shop.find(1)));
        database.write(1L);
        Tenant.run("x", () -> shop.changed(1));

        assertThat(Tenant.as("x", () -> shop.find(1))).isEqualTo("1:v2");
        assertThat(Tenant.as("y", () -> shop.find(1))).isEqualTo("1:v1");
    }

    @Test
    void anInterfaceProxyIsAdoptedToo() {
        Node node = adopting(Mode.LOCAL, Colours.class)
                .properties("spring.aop.proxy-target-class=false")
                .start();
        Labels labels = node.bean(Labels.class);

        assertThat(labels).isNotInstanceOf(Colours.class);
        assertThat(labels.label(1)).isEqualTo(labels.label(1));
        assertThat(node.engine("a").members()).hasSize(1);
    }

    @Cacheable("a")
    static class Confusable {
        public List<String> all() {
            return List.of("all");
        }

        public List<String> some(List<Long> ids) {
            return List.of();
        }

        public String byId(long id) {
            return "id";
        }

        public String byNumber(int number) {
            return "number";
        }
    }

    @Test
    void keysThatOnlySpringTellsApartStayApart() {
        Confusable bean = adopting(Mode.LOCAL, Confusable.class).start().bean(Confusable.class);

        assertThat(List.of(bean.all(), bean.some(List.of()), bean.byId(1), bean.byNumber(1)))
                .containsExactly(List.of("all"), List.of(), "id", "number");
    }

    @CacheConfig(cacheNames = "a")
    static class Untyped {
        @Cacheable
        public String one(Object key, String... unused) {
            return "varargs";
        }

        @Cacheable(key = "#key")
        public String by(Object key, String answer) {
            return answer;
        }

        @Cacheable(key = "#key")
        public Mono<String> later(Object key, String answer) {
            return Mono.just(answer);
        }

        @Cacheable
        public String two(int first, long second) {
            return "two";
        }

        @CachePut
        public String putTwo(int first, long second) {
            return "put";
        }
    }

    @LocalAndLease
    void keysWhoseTypesShowOnlyAtRunTimeShareEntriesAsUnderSpring(Mode mode) {
        List<Node> nodes = pair(adopting(mode, Untyped.class));
        Untyped bean = nodes.get(0).bean(Untyped.class);
        Cache cache = nodes.get(0).bean(CacheManager.class).getCache("a");
        List<Object> keys =
                List.of(1, 1L, (short) 1, List.of(1, 2L), List.of(1L, 2), new SimpleKey(1L, 2), new SimpleKey(1L, 2L));
        for (int i = 0; i < keys.size(); i++) {
            assertThat(cache.get(keys.get(i))).isNull();
            assertThat(bean.by(keys.get(i), "key " + i)).isEqualTo("key " + i);
            assertThat(bean.later(keys.get(i), "missed").block()).isEqualTo("key " + i);
            assertThat(cache.get(keys.get(i), () -> "missed")).isEqualTo("key " + i);
        }
        assertThat(bean.one(1)).isEqualTo("key 0");
        assertThat(bean.two(1, 2)).isEqualTo("two");
        assertThat(bean.by(new SimpleKey(1, 2L), "missed")).isEqualTo("two");

        bean.putTwo(1, 2);
        cache.put(7, "seven");
        assertThat(List.of(bean.two(1, 2), bean.by(7, "missed"), bean.by(7L, "long")))
                .containsExactly("put", "seven", "long");

        // Spring's Redis cache compares keys as text, so there an eviction of 1L reaches 1 too.
        nodes.get(1).bean(CacheManager.class).getCache("a").evict(1L);
        assertThat(bean.by(1, "evicted")).isEqualTo("evicted");
    }

    static class Generators implements CachingConfigurer {
        @Override
        public KeyGenerator keyGenerator() {
            return (target, method, arguments) -> method.getName() + Arrays.toString(arguments);
        }

        @Bean
        KeyGenerator constant() {
            return (target, method, arguments) -> "constant";
        }
    }

    static class Generated {
        @Cacheable("a")
        public String byDefault(long id) {
            return "default";
        }

        @Cacheable(cacheNames = "a", keyGenerator = "constant")
        public String byName(long id) {
            return "named";
        }
    }

    @Test
    void keyGeneratorsApply() {
        Node node = adopting(Mode.LOCAL, Generators.class, Generated.class).start();
        node.bean(Generated.class).byDefault(1);
        node.bean(Generated.class).byName(1);

        assertThat(List.of("byDefault[1]", "constant")).allMatch(node.cache("a")::contains);
    }

    static class Twice {
        private final Database database;

        Twice(Database database) {
            this.database = database;
        }

        @Cacheable({"b", "a"})
        public String find(long id) {
            return database.read(id);
        }

        @Caching(cacheable = {@Cacheable("a"), @Cacheable(cacheNames = "b", key = "-#id")})
        public Mono<String> mono(long id) {
            return Mono.fromCallable(() -> database.read(id));
        }
    }

    @LocalAndLease
    void aMissFillsAllCachesAndAHitFillsNone(Mode mode) {
        Node node = adoptingBoth(mode, Twice.class).start();
        Twice twice = node.bean(Twice.class);
        twice.find(1);
        twice.mono(2).block();
        assertThat(List.of(1, 2)).allMatch(node.cache("a")::contains);
        assertThat(List.of(1, -2)).allMatch(node.cache("b")::contains);

        database.write(1L);
        node.cache("b").evict(1);
        assertThat(twice.find(1)).isEqualTo("1:v1");
        node.cache("a").evict(1);
        assertThat(twice.find(1)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(3);
    }

    @LocalAndLease
    void aHerdOnSeveralCachesLoadsOnce(Mode mode) {
        Twice twice = adoptingBoth(mode, Twice.class).start().bean(Twice.class);
        Gate load = database.holdNext();
        Caller<String> leader = call(() -> twice.find(1));
        load.awaitArrival();
        List<Caller<String>> herd = callers(4, i -> twice.find(1));
        herd.forEach(Caller::awaitWaiting);
        load.open();

        assertThat(results(herd)).containsOnly(leader.get());
        assertThat(database.loads()).isOne();
    }

    @EnableMethodSecurity
    static class Guarded {
        @Cacheable("a")
        @PreAuthorize("hasRole('ADMIN')")
        public String secret() {
            return "secret";
        }
    }

    @Test
    void methodSecurityRunsOnHits() {
        Guarded guarded = adopting(Mode.LOCAL, Guarded.class).start().bean(Guarded.class);
        try {
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("a", "", "ROLE_ADMIN"));
            guarded.secret();
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("u", "", "ROLE_USER"));

            assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(guarded::secret);
        } finally {
            SecurityContextHolder.clearContext();
        }
    }
}
