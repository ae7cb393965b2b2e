package io.stampede.differential;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.fixture.Tenant;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.redisson.api.RedissonClient;
import org.redisson.spring.cache.RedissonSpringCacheManager;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** The ways in which an application may have set up its own caches. */
enum Setup {
    MAP,
    MAP_WITHOUT_NULLS,
    MAP_TRANSACTION_AWARE,
    MAP_WITH_TENANT_IN_MANAGER,
    CAFFEINE,
    /** It refuses futures and publishers. */
    CAFFEINE_BLOCKING,
    REDIS,
    REDIS_TRANSACTION_AWARE_WITH_JSON_AND_NO_NULLS,
    REDIS_WITH_TENANT_IN_PREFIX,
    REDISSON;

    private static final Duration EXPIRY = Duration.ofHours(1);

    boolean isShared() {
        return name().startsWith("REDIS");
    }

    boolean hasTenants() {
        return name().contains("TENANT");
    }

    /** @param plain whether the manager gives the expected answers, which must not depend on timing */
    CacheManager manager(BeanFactory beans, String prefix, boolean plain) {
        RedisCacheConfiguration redis =
                RedisCacheConfiguration.defaultCacheConfig().prefixCacheNameWith(prefix);
        CacheManager manager = switch (this) {
            case MAP -> new ConcurrentMapCacheManager();
            case MAP_WITHOUT_NULLS -> {
                ConcurrentMapCacheManager map = new ConcurrentMapCacheManager();
                map.setAllowNullValues(false);
                yield map;
            }
            case MAP_TRANSACTION_AWARE -> new TransactionAwareCacheManagerProxy(new ConcurrentMapCacheManager());
            case MAP_WITH_TENANT_IN_MANAGER -> new TenantCacheManager();
            case CAFFEINE, CAFFEINE_BLOCKING -> {
                CaffeineCacheManager caffeine = new CaffeineCacheManager();
                caffeine.setCaffeine(
                        Caffeine.newBuilder().expireAfterWrite(EXPIRY).executor(Runnable::run));
                caffeine.setAsyncCacheMode(this == CAFFEINE);
                yield caffeine;
            }
            case REDIS -> redis(beans, redis.entryTtl(EXPIRY), plain);
            case REDIS_TRANSACTION_AWARE_WITH_JSON_AND_NO_NULLS -> {
                RedisCacheManager json = redis(
                        beans,
                        redis.disableCachingNullValues()
                                .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.json())),
                        plain);
                json.setTransactionAware(true);
                yield json;
            }
            case REDIS_WITH_TENANT_IN_PREFIX ->
                redis(beans, redis.computePrefixWith(name -> prefix + Tenant.name() + ":" + name + "::"), plain);
            case REDISSON -> new RedissonSpringCacheManager(beans.getBean(RedissonClient.class));
        };
        return plain && isShared() ? awaitingReads(manager) : manager;
    }

    private static RedisCacheManager redis(BeanFactory beans, RedisCacheConfiguration configuration, boolean plain) {
        RedisCacheWriter writer = RedisCacheWriter.create(
                beans.getBean(RedisConnectionFactory.class), settings -> settings.immediateWrites(plain));
        RedisCacheManager immediate = plain ? null : redis(beans, configuration, true);
        return new RedisCacheManager(writer, configuration) {
            @Override
            protected RedisCache getMissingCache(String name) {
                // Nothing waits for the writes of a cache that is not adopted.
                return !plain && name.equals(SameAnswersTest.NOT_ADOPTED)
                        ? (RedisCache) immediate.getCache(name)
                        : super.getMissingCache(name);
            }
        };
    }

    /** Otherwise Spring would make its blocking put on the thread that has to read the reply. */
    private static CacheManager awaitingReads(CacheManager manager) {
        UnaryOperator<Object> awaited = result -> {
            if (result instanceof CompletableFuture<?> future) {
                future.handle((value, failure) -> true).join();
            }
            return result;
        };
        return mapping(manager, result -> result instanceof Cache cache ? mapping(cache, awaited) : result);
    }

    @SuppressWarnings("unchecked")
    private static <T> T mapping(T target, UnaryOperator<Object> results) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.addAdvice((MethodInterceptor) call -> results.apply(call.proceed()));
        return (T) factory.getProxy();
    }

    static class TenantCacheManager extends ConcurrentMapCacheManager {
        @Override
        public Cache getCache(String name) {
            return super.getCache(Tenant.name() == null ? name : Tenant.name() + ":" + name);
        }
    }
}
