package io.stampede.autoconfigure;

import io.stampede.core.cache.Caches;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.transaction.Usage;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/**
 * Decides at the end of start-up whether the application may use Stampede. Any doubt counts as a use, and so does a
 * cache that is opened later.
 */
@Conditional(OnEnabledCondition.class)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
final class ApplicationUsage implements Usage, SmartInitializingSingleton {

    private final BeanIndex beans;
    private final Environment environment;

    /** Null during start-up, and for good if a property or a bean may open a cache later. */
    private volatile @Nullable Caches decidingCaches;

    ApplicationUsage(BeanIndex beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (!hasProperties() && beans.all().stream().noneMatch(BeanIndex.Definition::mayHideAnnotations)) {
            decidingCaches = beans.factory().getBean(Caches.class);
        }
    }

    /** An application that only evicts other nodes' tags has no cache, but it has joined Redis. */
    @Override
    public boolean isPossible() {
        Caches caches = decidingCaches;
        return caches == null || !caches.all().isEmpty() || caches.redis() != null;
    }

    private boolean hasProperties() {
        ConfigurationPropertyName prefix = ConfigurationPropertyName.of("stampede");
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source.containsDescendantOf(prefix) == ConfigurationPropertyState.PRESENT) {
                return true;
            }
        }
        return false;
    }
}
