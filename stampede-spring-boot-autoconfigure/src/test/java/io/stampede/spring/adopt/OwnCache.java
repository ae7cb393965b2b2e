package io.stampede.spring.adopt;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The stock caches that an application may have. */
enum OwnCache {
    MAP,
    CAFFEINE,
    REDIS;

    /** A map has no expiry. The prefix keeps a test's entries apart from others' in Redis. */
    CacheManager manager(BeanFactory beans, String prefix, Duration expiry) {
        return switch (this) {
            case MAP -> new ConcurrentMapCacheManager();
            case CAFFEINE -> {
                CaffeineCacheManager manager = new CaffeineCacheManager();
                manager.setCaffeine(Caffeine.newBuilder().expireAfterWrite(expiry));
                manager.setAsyncCacheMode(true);
                yield manager;
            }
            case REDIS ->
                RedisCacheManager.builder(beans.getBean(RedisConnectionFactory.class))
                        .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                                .prefixCacheNameWith(prefix + "-own:")
                                .entryTtl(expiry))
                        .build();
        };
    }
}
