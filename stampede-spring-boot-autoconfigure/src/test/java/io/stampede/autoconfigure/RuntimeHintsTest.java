package io.stampede.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Policy;
import io.stampede.Stampede;
import io.stampede.monitor.endpoint.FleetReporter;
import io.stampede.spring.method.ExpressionRoot;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.TypeReference;
import org.springframework.aot.hint.annotation.ReflectiveRuntimeHintsRegistrar;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import redis.clients.jedis.UnifiedJedis;

class RuntimeHintsTest {

    private static final RuntimeHints hints = new RuntimeHints();

    @BeforeAll
    static void register() {
        new StampedeRuntimeHints().registerHints(hints, RuntimeHintsTest.class.getClassLoader());
        // Spring does this for the class of each bean.
        new ReflectiveRuntimeHintsRegistrar().registerRuntimeHints(hints, FleetReporter.class);
    }

    @Test
    void coverEveryResourceOfOurs() throws Exception {
        Path classes = Path.of(Stampede.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        try (Stream<Path> files = Files.walk(classes.resolve("io"))) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(file -> classes.relativize(file).toString().replace(File.separatorChar, '/'))
                            .filter(name -> !name.endsWith(".class")))
                    .isNotEmpty()
                    .allSatisfy(name ->
                            assertThat(resource().forResource(name)).as(name).accepts(hints));
        }
    }

    @Test
    void coverTheFieldsThatAreReadFromOtherLibraries() {
        assertThat(hints)
                .matches(reflection().onFieldAccess(AbstractEntityManagerFactoryBean.class, "entityManagerInitializer"))
                .matches(reflection().onFieldAccess(LettuceConnectionFactory.class, "configuration"))
                .matches(reflection().onFieldAccess(UnifiedJedis.class, "provider"));
    }

    @Test
    void coverWhatIsAskedOfAnAdoptedCache() throws NoSuchMethodException {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(RedisCache.class, "createCacheKey"))
                .matches(reflection().onMethodInvocation(RedisCache.class, "serializeCacheKey"))
                .matches(reflection().onMethodInvocation(TransactionAwareCacheDecorator.class, "getTargetCache"))
                .matches(reflection().onMethodInvocation(Cache.class, "policy"))
                .matches(reflection().onMethodInvocation(Policy.class, "expireAfterWrite"))
                .matches(reflection().onMethodInvocation(Policy.FixedExpiration.class.getMethod("getExpiresAfter")));
    }

    @Test
    void coverExpressionsPropertiesAndTheEndpointsAnswers() {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(ExpressionRoot.class, "getMethodName"))
                .matches(reflection().onType(CacheProperties.LeaseProperties.class))
                .matches(reflection().onType(StampedeProperties.UpstreamProperties.class))
                .matches(reflection().onMethodInvocation(CacheProperties.LeaseProperties.class, "minInterval"))
                .matches(reflection().onMethodInvocation(StampedeProperties.UpstreamProperties.class, "queue"))
                .matches(reflection()
                        .onType(TypeReference.of("io.stampede.monitor.endpoint.RefusedRequestException$Problem")))
                .matches(reflection().onType(TypeReference.of("io.stampede.monitor.endpoint.KeyReport")));
    }
}
