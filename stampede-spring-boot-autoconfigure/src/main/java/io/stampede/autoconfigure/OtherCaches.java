package io.stampede.autoconfigure;

import io.stampede.core.policy.Setting;
import io.stampede.monitor.endpoint.OtherCache;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.adopt.CacheSurvey;
import java.util.List;
import org.springframework.cache.interceptor.CacheableOperation;

/** Describes the caches of {@code @Cacheable} that are not adopted, for the endpoint. */
record OtherCaches(Adoption adoption) {

    List<OtherCache> list() {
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
