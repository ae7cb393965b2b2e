package io.stampede.autoconfigure;

import io.stampede.core.policy.Limits;
import io.stampede.core.policy.SettingValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Everything under {@code stampede}. Durations and sizes stay text until they are used, so that one without a unit can
 * be refused.
 *
 * <p>To add a property, add a component to one of these records, with a {@code @param} text for IDEs. A component that is
 * itself a record opens a new section, as {@code redis} does. The check for misspelt names follows from the components,
 * and so does binding, once {@link PropertyBinder#bind} passes on a new component of this record. A setting of a cache is
 * added as {@link io.stampede.core.policy.Setting} describes.
 *
 * @param enabled Whether to cache. If not, annotations pass through, and the Stampede bean holds nothing.
 * @param order Fixed order of the aspect. By default the cache is inside every other aspect but the transaction.
 * @param answerExceptions Further exception classes that are answers and not outages, so that no old value hides them.
 * @param defaults Settings for every cache. Annotations beat them.
 * @param caches Settings for single caches, by name. They beat annotations.
 * @param upstreams What the systems behind the caches can take, by name.
 * @param local How the caches in mode LOCAL use this process.
 * @param redis How Redis is used.
 */
@ConfigurationProperties("stampede")
public record StampedeProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable Integer order,
        @DefaultValue List<String> answerExceptions,
        @NestedConfigurationProperty @DefaultValue CacheProperties defaults,
        @DefaultValue Map<String, CacheProperties> caches,
        @DefaultValue Map<String, UpstreamProperties> upstreams,
        @DefaultValue Local local,
        @DefaultValue Redis redis) {

    static StampedeProperties of(ConfigurableEnvironment environment) {
        return new PropertyBinder(environment).bind();
    }

    /** The checked limits of each upstream. */
    Map<String, Limits> upstreamLimits() {
        Map<String, Limits> limits = new HashMap<>();
        upstreams.forEach((name, set) -> limits.put(name, Limits.parse(name, set.concurrency, set.rate, set.queue)));
        return limits;
    }

    /** The bytes of heap that a property allows some caches. If it is not set, that is a tenth of the maximum heap. */
    static long memoryLimit(String property, @Nullable String written) {
        SettingValue value = SettingValue.of(property, written);
        return value == null ? Runtime.getRuntime().maxMemory() / 10 : value.bytes();
    }

    /**
     * The budget of one upstream.
     *
     * @param concurrency Most loads at a time, over all caches that name this upstream and all nodes, or auto to find that number from the load times.
     * @param rate Quota that no window exceeds, such as 600/1m.
     * @param queue Most loads that wait for a permit on one node. By default 1000, or 100000 if the concurrency is auto.
     */
    public record UpstreamProperties(
            @Nullable String concurrency,
            @Nullable String rate,
            @Nullable Integer queue) {}

    /**
     * How the caches in mode LOCAL use this process.
     *
     * @param maxMemory Most heap that their entries take, over all caches. By default a tenth of the heap.
     */
    public record Local(@Nullable String maxMemory) {}

    /**
     * How Redis is used.
     *
     * @param keyPrefix Start of every key and channel. By default spring.application.name, or else the application's
     *     package.
     * @param timeout Longest wait for an answer from Redis, whatever spring.data.redis.timeout is.
     * @param outageTtl Age at which a node that cannot reach Redis loads a value again, in a cache that something
     *     evicts.
     * @param maxValueSize Largest encoded value that is stored.
     * @param nearCacheMemory Most heap that the near cache takes, over all caches. By default a tenth of the heap.
     * @param allowedPackages Packages whose classes may be stored, beyond those allowed by default.
     */
    public record Redis(
            @Nullable String keyPrefix,
            @DefaultValue("250ms") String timeout,
            @DefaultValue("5s") String outageTtl,
            @DefaultValue("8MB") String maxValueSize,
            @Nullable String nearCacheMemory,
            @DefaultValue List<String> allowedPackages) {}
}
