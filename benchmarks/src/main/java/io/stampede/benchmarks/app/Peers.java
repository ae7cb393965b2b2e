package io.stampede.benchmarks.app;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.spring.cache.CacheConfig;
import org.redisson.spring.cache.RedissonSpringCacheManager;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Each peer's configuration. Whatever is not named here is the peer's default. */
final class Peers {

    private Peers() {}

    @EnableCaching
    static class OnCaffeine {

        @Bean
        CacheManager cacheManager(@Value("${catalog.ttl}") Duration ttl, @Value("${catalog.size}") long size) {
            CaffeineCacheManager manager = new CaffeineCacheManager();
            manager.setCaffeine(Caffeine.newBuilder().maximumSize(size).expireAfterWrite(ttl));
            return manager;
        }
    }

    static class Refreshing {

        @Bean
        LoadingCache<Long, Product> products(
                Source source,
                @Value("${catalog.ttl}") Duration ttl,
                @Value("${catalog.size}") long size,
                @Value("${catalog.serves-stale:false}") boolean servesStale) {
            CustomizableThreadFactory daemons = new CustomizableThreadFactory("refresh-");
            daemons.setDaemon(true);
            // The default, the common pool, is not meant for loads that block.
            Executor executor = Executors.newCachedThreadPool(daemons);
            return Caffeine.newBuilder()
                    .maximumSize(size)
                    .executor(executor)
                    .refreshAfterWrite(servesStale ? ttl : ttl.multipliedBy(4).dividedBy(5))
                    .expireAfterWrite(servesStale ? ttl.multipliedBy(10) : ttl)
                    .build(source::load);
        }
    }

    @EnableCaching
    static class OnRedis {

        @Bean
        CacheManager cacheManager(
                RedisConnectionFactory factory,
                @Value("${catalog.ttl}") Duration ttl,
                @Value("${catalog.locking:false}") boolean locking,
                @Value("${catalog.immediate-writes:false}") boolean immediateWrites) {
            RedisCacheWriter writer = RedisCacheWriter.create(factory, options -> {
                if (locking) {
                    options.enableLocking();
                }
                if (immediateWrites) {
                    options.immediateWrites();
                }
            });
            return RedisCacheManager.builder(writer)
                    .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig().entryTtl(ttl))
                    .build();
        }
    }

    @EnableCaching
    static class OnRedisson {

        @Bean(destroyMethod = "shutdown")
        RedissonClient redisson(@Value("redis://${spring.data.redis.host}:${spring.data.redis.port}") String address) {
            Config config = new Config();
            config.useSingleServer().setAddress(address);
            return Redisson.create(config);
        }

        @Bean
        CacheManager cacheManager(RedissonClient redisson, @Value("${catalog.ttl}") Duration ttl) {
            return new RedissonSpringCacheManager(redisson, Map.of(Catalog.CACHE, new CacheConfig(ttl.toMillis(), 0)));
        }
    }
}
