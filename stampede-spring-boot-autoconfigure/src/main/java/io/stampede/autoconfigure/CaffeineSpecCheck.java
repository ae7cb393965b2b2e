package io.stampede.autoconfigure;

import io.stampede.core.policy.SetupException;
import io.stampede.spring.method.CacheLookup;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;

/**
 * Finds an application that configures Caffeine but has none. The first release brought Caffeine along. Without it
 * Spring Boot silently falls back to a map, whose entries never expire.
 */
@Conditional(OnEnabledCondition.class)
final class CaffeineSpecCheck implements SmartInitializingSingleton {

    private static final String PROBLEM = "spring.cache.caffeine.spec is set, but Spring Boot has found no Caffeine,"
            + " so @Cacheable uses a map that has no expiry and no maximum size.";

    private static final String FIX =
            "Add the dependency com.github.ben-manes.caffeine:caffeine, or set spring.cache.type=simple.";

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;

    CaffeineSpecCheck(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    /** An application without a cache of ours would start without the starter, so it gets only a warning. */
    @Override
    public void afterSingletonsInstantiated() {
        if (!environment.containsProperty("spring.cache.caffeine.spec")
                || environment.containsProperty("spring.cache.type")
                || !bootChoseTheMap()) {
            return;
        }
        if (!beans.getBean(CacheLookup.class).all().isEmpty()) {
            throw new SetupException(PROBLEM, FIX);
        }
        LogFactory.getLog(CaffeineSpecCheck.class).warn(PROBLEM + " " + FIX);
    }

    /** Spring Boot 3 and 4 have this class in different packages. */
    private boolean bootChoseTheMap() {
        return Stream.of(beans.getBeanDefinitionNames())
                .anyMatch(name ->
                        name.startsWith("org.springframework.boot.") && name.endsWith(".SimpleCacheConfiguration"));
    }
}
