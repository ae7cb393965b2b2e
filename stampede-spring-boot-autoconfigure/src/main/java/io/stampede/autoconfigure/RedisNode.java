package io.stampede.autoconfigure;

import io.stampede.codec.Codec;
import io.stampede.codec.Codecs;
import io.stampede.concurrent.Time;
import io.stampede.copy.ValueCopier;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Policy;
import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
import io.stampede.redis.RedisBackend;
import io.stampede.redis.RedisSettings;
import io.stampede.store.Backend;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.util.unit.DataSize;

/**
 * Connects this application to Redis, as one node of a fleet. It joins when the first cache needs Redis, and leaves
 * after the web server has stopped but before the connection factory does.
 *
 * <p>It has no lock. The field {@code joined} is null until a thread claims the attempt to join, then holds an
 * incomplete future while that thread waits for Redis's first answer, and at last the started backend.
 */
final class RedisNode implements SharedBackend, SmartLifecycle, DisposableBean {

    private static final DataSize LARGEST_VALUE = DataSize.ofMegabytes(256);

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final StampedeProperties.Redis properties;
    private final ValueCopier copier;
    private final Time time;
    private final Duration timeout;
    private final Duration outageTtl;
    private final int maxValueBytes;
    private final long nearCacheBytes;
    private final AtomicReference<@Nullable CompletableFuture<@Nullable RedisBackend>> joined = new AtomicReference<>();
    private volatile boolean running;

    RedisNode(
            ConfigurableListableBeanFactory beans,
            Environment environment,
            StampedeProperties.Redis properties,
            ValueCopier copier,
            Time time) {
        this.beans = beans;
        this.environment = environment;
        this.properties = properties;
        this.copier = copier;
        this.time = time;
        timeout = new SettingValue("stampede.redis.timeout", properties.timeout())
                .durationOfAtLeast(Duration.ofMillis(10));
        outageTtl = new SettingValue("stampede.redis.outage-ttl", properties.outageTtl())
                .durationOfAtLeast(Duration.ofMillis(10));
        SettingValue maxValueSize = new SettingValue("stampede.redis.max-value-size", properties.maxValueSize());
        if (maxValueSize.bytes() > LARGEST_VALUE.toBytes()) {
            throw maxValueSize.refused("is too large", "Use " + LARGEST_VALUE.toMegabytes() + "MB or less.");
        }
        maxValueBytes = (int) maxValueSize.bytes();
        nearCacheBytes = MemoryLimit.of("stampede.redis.near-cache-memory", properties.nearCacheMemory());
    }

    @Override
    public boolean isAvailable() {
        return beans.getBeanNamesForType(RedisConnectionFactory.class, true, false).length > 0;
    }

    @Override
    public Backend relaying(LocalBackend local) {
        return join().relaying(local);
    }

    @Override
    public RedisBackend join() {
        RedisBackend backend = awaitBackend();
        while (backend == null) {
            // Beans are created before the attempt is claimed, so that no thread waits for one that waits for Spring.
            tryToJoin(connectionFactory(), settings());
            backend = awaitBackend();
        }
        return backend;
    }

    /** Creates and starts the backend, unless another thread has begun to. After a failure, the next caller tries. */
    private void tryToJoin(RedisConnectionFactory factory, RedisSettings settings) {
        CompletableFuture<@Nullable RedisBackend> attempt = new CompletableFuture<>();
        if (!joined.compareAndSet(null, attempt)) {
            return;
        }
        try {
            RedisBackend backend = new RedisBackend(factory, settings, time);
            backend.start();
            attempt.complete(backend);
        } catch (RuntimeException | Error e) {
            joined.set(null);
            attempt.complete(null);
            throw e;
        }
    }

    /** The backend, or null if this node has not joined. If it is joining, this waits a few seconds at most. */
    private @Nullable RedisBackend awaitBackend() {
        CompletableFuture<@Nullable RedisBackend> attempt = joined.get();
        return attempt == null ? null : attempt.join();
    }

    private RedisConnectionFactory connectionFactory() {
        RedisConnectionFactory factory =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        if (factory == null) {
            throw new SetupException(
                    "There are several RedisConnectionFactory beans, and Stampede cannot tell which to use.",
                    "Mark one @Primary.");
        }
        return factory;
    }

    private RedisSettings settings() {
        List<String> packages = AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
        List<String> allowed = new ArrayList<>(packages);
        allowed.addAll(properties.allowedPackages());
        ClassLoader loader = Objects.requireNonNullElse(beans.getBeanClassLoader(), RedisNode.class.getClassLoader());
        Codecs codecs = new Codecs(loader, allowed, maxValueBytes, copier::isBean);
        return new RedisSettings(
                keyPrefix(packages),
                timeout,
                outageTtl,
                maxValueBytes,
                nearCacheBytes,
                copier,
                (policy, type) -> codec(codecs, policy, type));
    }

    private String keyPrefix(List<String> packages) {
        if (properties.keyPrefix() != null) {
            return properties.keyPrefix();
        }
        String application =
                environment.getProperty("spring.application.name", "").strip();
        if (!application.isEmpty()) {
            return application;
        }
        return packages.stream()
                .filter(name -> !name.isEmpty())
                .findFirst()
                .orElseThrow(() -> new SetupException(
                        "The application has no name or package to keep its Redis keys apart from others'.",
                        "Set spring.application.name, or stampede.redis.key-prefix."));
    }

    private Codec codec(Codecs codecs, Policy policy, Type type) {
        String name = policy.serializer();
        if (name == null) {
            return codecs.of(type);
        }
        if (!beans.containsBean(name) || !beans.isTypeMatch(name, RedisSerializer.class)) {
            throw new SettingValue("A cache's serializer property", name)
                    .refused("is no RedisSerializer bean", "Declare that bean, or correct the name.");
        }
        @SuppressWarnings("unchecked") // a serializer for another type fails on use, which is reported
        RedisSerializer<Object> serializer = beans.getBean(name, RedisSerializer.class);
        return codecs.of(type, serializer.getClass(), serializer::serialize, serializer::deserialize);
    }

    @Override
    public void start() {
        running = true;
        RedisBackend backend = awaitBackend();
        if (backend != null) {
            backend.start();
        }
    }

    @Override
    public void stop() {
        running = false;
        RedisBackend backend = awaitBackend();
        if (backend != null) {
            backend.stop();
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Connection factories are in phase 0, so this bean starts after them and stops before them. */
    @Override
    public int getPhase() {
        return 1;
    }

    /** Spring destroys the beans of a context that fails to start without stopping them, so this stops the node too. */
    @Override
    public void destroy() {
        stop();
    }
}
