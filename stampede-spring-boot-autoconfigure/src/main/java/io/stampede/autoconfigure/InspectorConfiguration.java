package io.stampede.autoconfigure;

import io.stampede.KeyScope;
import io.stampede.core.cache.Caches;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Setting;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.endpoint.FleetInspector;
import io.stampede.monitor.endpoint.Inspector;
import io.stampede.monitor.endpoint.KeyVisibility;
import io.stampede.monitor.endpoint.OtherCache;
import io.stampede.monitor.stats.DemandRecorder;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.adopt.CacheSurvey;
import io.stampede.spring.context.LazyBean;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Declares the {@link Inspector} and the {@link FleetInspector}, which the endpoint and the dashboard page share. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StampedeEndpointProperties.class)
class InspectorConfiguration {

    @Bean
    DemandRecorder stampedeDemandRecorder(Time time) {
        return new DemandRecorder(time);
    }

    /** Never lazy, because it must start to record its history before the first request asks for that. */
    @Bean
    @Lazy(false)
    Inspector stampedeInspector(
            Caches caches,
            DemandRecorder recorder,
            RefreshChecker checker,
            ListableBeanFactory beans,
            StampedeEndpointProperties properties,
            Environment environment,
            ObjectProvider<SharedBackend> redis) {
        boolean tenants = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        SharedBackend shared = redis.getIfAvailable();
        return new Inspector(
                caches,
                recorder,
                checker,
                tenants,
                new KeyVisibility(properties.showKeys(), properties.roles()),
                () -> shared == null ? null : shared.peers(),
                () -> environment.getProperty("local.server.port", Integer.class));
    }

    /** Never lazy, because other nodes may ask before any request has come to this one. */
    @Bean
    @Lazy(false)
    FleetInspector stampedeFleetInspector(
            Inspector inspector,
            ObjectProvider<SharedBackend> redis,
            Adoption adoption,
            ConfigurableApplicationContext context) {
        LazyBean<List<OtherCache>> others = new LazyBean<>(() -> otherCaches(adoption));
        // Another node may ask during start-up, when it is not yet known which caches are Stampede's own.
        FleetInspector fleet = new FleetInspector(inspector, () -> context.isRunning() ? others.get() : List.of());
        redis.ifAvailable(shared -> shared.answerWith(fleet::answer));
        return fleet;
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
