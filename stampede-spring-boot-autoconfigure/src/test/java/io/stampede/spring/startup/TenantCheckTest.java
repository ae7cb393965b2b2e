package io.stampede.spring.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.springframework.data.redis.cache.RedisCacheConfiguration.defaultCacheConfig;
import static org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair.fromSerializer;

import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Tenant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.CacheKeyPrefix;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.StringRedisSerializer;
import org.springframework.security.core.context.SecurityContextHolder;
import tools.jackson.databind.json.JsonMapper;

class TenantCheckTest extends FleetTest {

    static class Orders {
        @StampedeSafe(name = "orders", ttl = "1h")
        public String find(long id) {
            return Tenant.name() + id;
        }
    }

    static class ByTenant extends ConcurrentMapCacheManager {
        @Override
        public Cache getCache(String name) {
            return super.getCache(Tenant.name() + ":" + name);
        }
    }

    static class Wrapped {
        @Bean
        @Lazy
        CacheManager cacheManager() {
            return new CompositeCacheManager(new TransactionAwareCacheManagerProxy(new ByTenant()));
        }
    }

    static class Resolving {
        @Bean
        CacheResolver resolver() {
            return call -> List.of(new ConcurrentMapCache(Tenant.name()));
        }
    }

    @EnableCaching
    static class Configuring implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new ByTenant();
        }
    }

    static class OneForEachTenant {
        @Bean
        @Scope(scopeName = "tenant", proxyMode = ScopedProxyMode.INTERFACES)
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ByTenant.class, Wrapped.class, Resolving.class, Configuring.class, OneForEachTenant.class})
    void refusesToStartWhereSpringMayChooseByTenant(Class<?> caching) {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Orders.class, caching)::start)
                .withMessageContainingAll("by tenant", "KeyScope", "stampede.caches.orders.scoped=false");
    }

    private static CacheManager onRedis(RedisCacheConfiguration orders) {
        return RedisCacheManager.builder(new LettuceConnectionFactory())
                .withCacheConfiguration("orders", orders)
                .build();
    }

    static class Prefix {
        @Bean
        RedisCacheConfiguration configuration() {
            return defaultCacheConfig().computePrefixWith(name -> Tenant.name() + ":" + name);
        }
    }

    interface Names {
        String of(String name);
    }

    static class UserNames implements Names {
        @Override
        public String of(String name) {
            return SecurityContextHolder.getContext().getAuthentication().getName() + name;
        }
    }

    @Import(UserNames.class)
    static class PrefixOfABean {
        @Bean
        CacheManager cacheManager(Names names) {
            return onRedis(defaultCacheConfig().computePrefixWith(names::of));
        }
    }

    static class TenantSerializer extends StringRedisSerializer {
        @Override
        public byte[] serialize(String text) {
            return super.serialize(Tenant.name() + text);
        }
    }

    static class KeySerializer {
        @Bean
        CacheManager cacheManager() {
            return onRedis(defaultCacheConfig().serializeKeysWith(fromSerializer(new TenantSerializer())));
        }
    }

    static class Routing extends LettuceConnectionFactory {
        private final Map<String, RedisConnectionFactory> byTenant = new HashMap<>();

        @Override
        public RedisConnection getConnection() {
            return byTenant.computeIfAbsent(Tenant.name(), tenant -> new LettuceConnectionFactory())
                    .getConnection();
        }
    }

    static class RoutingFactory {
        @Bean
        CacheManager cacheManager() {
            return RedisCacheManager.create(new Routing());
        }
    }

    static class OwnCache {
        @Bean
        CacheManager cacheManager() {
            SimpleCacheManager manager = new SimpleCacheManager();
            manager.setCaches(List.of(new ConcurrentMapCache("notes") {
                @Override
                protected Object lookup(Object key) {
                    return super.lookup(Tenant.name() + key);
                }
            }));
            return manager;
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {Prefix.class, PrefixOfABean.class, KeySerializer.class, RoutingFactory.class, OwnCache.class})
    void refusesToStartWhereAThreadLocalDecidesAnEntrysPlace(Class<?> caching) {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Orders.class, caching)::start)
                .withMessageContainingAll("by tenant", TenantCheckTest.class.getName(), "KeyScope");
    }

    static class ConstantPlaces {
        @Bean
        Supplier<String> unrelated() {
            return () -> "Hello " + Tenant.name();
        }

        @Bean
        CacheManager cacheManager(Environment environment) {
            StringRedisSerializer keys = new StringRedisSerializer() {
                @Override
                public byte[] serialize(String key) {
                    return JsonMapper.shared().writeValueAsBytes(key);
                }
            };
            return onRedis(defaultCacheConfig()
                    .computePrefixWith(name -> environment.getProperty("stage", "live") + ":" + name)
                    .serializeKeysWith(fromSerializer(keys))
                    .serializeValuesWith(fromSerializer(new TenantSerializer())));
        }
    }

    static class IsItsOwnPrefix implements CacheKeyPrefix {
        @Override
        public String compute(String name) {
            return "shop:" + name;
        }

        @Bean
        Supplier<String> unrelated() {
            return () -> "Hello " + Tenant.name();
        }

        @Bean
        CacheManager cacheManager() {
            return onRedis(defaultCacheConfig().computePrefixWith(this));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ConstantPlaces.class, IsItsOwnPrefix.class})
    void ownCodeThatGivesAllCallersTheSamePlacePasses(Class<?> caching) {
        assertShared(app(Orders.class, caching).start().bean(Orders.class));
    }

    static class Counting extends ConcurrentMapCacheManager {
        public int count() {
            return getCacheNames().size();
        }
    }

    static class TwoManagers {
        @Bean
        CacheManager reference() {
            return new Counting();
        }

        @Bean
        @Primary
        CacheManager perTenant() {
            return new ByTenant();
        }
    }

    @Test
    void namesEveryManagerThatCouldBeChoosing() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Orders.class, TwoManagers.class)::start)
                .withMessageContainingAll(
                        "'reference'", Counting.class.getName(), "'perTenant'", ByTenant.class.getName());
    }

    @Test
    void aKeyScopeKeepsTheTenantsApart() {
        Orders orders = app(Orders.class, ByTenant.class, Tenant.class).start().bean(Orders.class);

        assertThat(Tenant.as("a", () -> orders.find(1))).isEqualTo("a1");
        assertThat(Tenant.as("b", () -> orders.find(1))).isEqualTo("b1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stampede.caches.orders.scoped=false", "stampede.defaults.scoped=false"})
    void theApplicationMaySayThatEntriesAreShared(String property) {
        assertShared(
                app(Orders.class, ByTenant.class).properties(property).start().bean(Orders.class));
    }

    @Test
    void oneCacheCannotSpeakForAnother() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Orders.class, ByTenant.class)
                        .properties(
                                "stampede.caches.orders.scoped=false",
                                "stampede.caches.notes.programmatic=true",
                                "stampede.caches.notes.ttl=1h")::start)
                .withMessageContainingAll(ByTenant.class.getName(), "[notes]");
    }

    @EnableCaching
    static class Stock {
        @Bean
        CacheManager cacheManager() {
            CacheManager configured = new CaffeineCacheManager() {
                {
                    setAllowNullValues(false);
                }
            };
            return new CompositeCacheManager(
                    new TransactionAwareCacheManagerProxy(configured),
                    RedisCacheManager.create(new LettuceConnectionFactory()),
                    new ConcurrentMapCacheManager());
        }
    }

    @Test
    void stockManagersPass() {
        assertShared(app(Orders.class, Stock.class).start().bean(Orders.class));
    }

    private static void assertShared(Orders orders) {
        assertThat(Tenant.as("a", () -> orders.find(1))).isEqualTo("a1");
        assertThat(Tenant.as("b", () -> orders.find(1))).isEqualTo("a1");
    }
}
