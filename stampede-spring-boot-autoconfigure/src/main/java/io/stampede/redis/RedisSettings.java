package io.stampede.redis;

import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.objects.codec.Codec;
import io.stampede.objects.copy.ValueCopier;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.function.BiFunction;

/**
 * What is set under {@code stampede.redis}, with every default filled in.
 *
 * @param local holds the caches that stay in this process
 * @param codecFor gives the codec for a cache's values of one type
 */
public record RedisSettings(
        String keyPrefix,
        Duration timeout,
        Duration outageTtl,
        int maxValueBytes,
        long nearCacheBytes,
        LocalBackend local,
        ValueCopier copier,
        BiFunction<Policy, Type, Codec> codecFor) {}
