package io.stampede.autoconfigure;

import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Peers;
import io.stampede.objects.codec.Codec;
import io.stampede.objects.codec.Codecs;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.redis.Lifecycle;
import io.stampede.redis.RedisBackend;
import io.stampede.redis.RedisSettings;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.core.SpringProperties;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.util.unit.DataSize;

/**
 * Connects this application to Redis, as one node of a fleet. It makes the backend when the first cache needs Redis, and
 * runs it from just after the connection factory has started until just before that stops. Spring takes a checkpoint
 * outside that time, when there must be no socket. A bean that calls a cache while it is being created starts the
 * backend early, unless a checkpoint is to follow.
 *
 * <p>It has no lock. The {@link Lifecycle} keeps the state, whichever of the backend and the start comes first.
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
    private final AtomicReference<@Nullable RedisBackend> backend = new AtomicReference<>();
    private final Lifecycle lifecycle;
    private volatile UnaryOperator<byte[]> responder = question -> new byte[0];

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
        nearCacheBytes =
                StampedeProperties.memoryLimit("stampede.redis.near-cache-memory", properties.nearCacheMemory());
        lifecycle = new Lifecycle(!isCheckpointToFollow());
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
        if (backend.get() == null) {
            // A backend holds nothing until it is started, so one that loses the race is simply dropped.
            RedisBackend made = new RedisBackend(connectionFactory(), settings(), lifecycle, time);
            made.answerWith(question -> responder.apply(question));
            backend.compareAndSet(null, made);
        }
        RedisBackend joined = Objects.requireNonNull(backend.get());
        joined.followLifecycle();
        return joined;
    }

    @Override
    public @Nullable Peers peers() {
        RedisBackend joined = backend.get();
        return joined == null ? null : joined.peers();
    }

    @Override
    public void answerWith(UnaryOperator<byte[]> answers) {
        responder = answers;
    }

    private boolean isCheckpointToFollow() {
        String property = DefaultLifecycleProcessor.CHECKPOINT_PROPERTY_NAME;
        return DefaultLifecycleProcessor.ON_REFRESH_VALUE.equalsIgnoreCase(
                environment.getProperty(property, String.valueOf(SpringProperties.getProperty(property))));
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
        Codecs codecs = new Codecs(loader, allowed, maxValueBytes, copier::beans);
        return new RedisSettings(
                keyPrefix(packages),
                timeout,
                outageTtl,
                maxValueBytes,
                nearCacheBytes,
                beans.getBean(CacheRuntime.class).local(),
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
        lifecycle.start();
    }

    @Override
    public void stop() {
        lifecycle.stop();
    }

    @Override
    public boolean isRunning() {
        return lifecycle.isStarted();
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
