package io.stampede.autoconfigure;

import io.stampede.KeyScope;
import io.stampede.core.cache.Caches;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Setting;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.endpoint.FleetReporter;
import io.stampede.monitor.endpoint.KeyVisibility;
import io.stampede.monitor.endpoint.NodeReporter;
import io.stampede.monitor.endpoint.OtherCache;
import io.stampede.monitor.stats.DemandRecorder;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.adopt.CacheSurvey;
import io.stampede.spring.context.LazyBean;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Declares the {@link NodeReporter} and the {@link FleetReporter}, which the endpoint and the dashboard page share. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StampedeEndpointProperties.class)
class ReporterConfiguration {

    @Bean
    DemandRecorder stampedeDemandRecorder(Time time) {
        return new DemandRecorder(time);
    }

    /** Never lazy, because it must record its history and answer other nodes before any request comes to this one. */
    @Bean
    @Lazy(false)
    NodeReporter stampedeNodeReporter(
            Caches caches,
            DemandRecorder recorder,
            RefreshChecker checker,
            StampedeEndpointProperties properties,
            ObjectProvider<SharedBackend> redis,
            Adoption adoption,
            ConfigurableApplicationContext context) {
        SharedBackend shared = redis.getIfAvailable();
        LazyBean<List<OtherCache>> others = new LazyBean<>(() -> otherCaches(adoption));
        NodeReporter reporter = new NodeReporter(
                caches,
                recorder,
                checker,
                context.getBeanNamesForType(KeyScope.class, true, false).length > 0,
                new KeyVisibility(properties.showKeys(), properties.roles()),
                () -> shared == null ? null : shared.peers(),
                () -> context.getEnvironment().getProperty("local.server.port", Integer.class),
                // Another node may ask during start-up, when it is not yet known which caches are Stampede's own.
                () -> context.isRunning() ? others.get() : List.of());
        redis.ifAvailable(backend -> backend.answerWith(reporter::answerEncoded));
        return reporter;
    }

    @Bean
    FleetReporter stampedeFleetReporter(NodeReporter reporter) {
        return new FleetReporter(reporter);
    }

    /** The caches of {@code @Cacheable} that are not adopted. */
    private static List<OtherCache> otherCaches(Adoption adoption) {
        return adoption.uses().entrySet().stream()
                .filter(cache -> !adoption.adopts(cache.getKey()))
                .filter(cache ->
                        cache.getValue().stream().anyMatch(use -> use.operation() instanceof CacheableOperation))
                .map(cache -> OtherCache.of(
                        cache.getKey(),
                        cache.getValue().stream()
                                .map(CacheSurvey.Use::methodName)
                                .distinct()
                                .sorted()
                                .toList(),
                        Setting.ADOPT.of(cache.getKey())))
                .toList();
    }
}
