package io.stampede.benchmarks.app;

import io.stampede.autoconfigure.StampedeAutoConfiguration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** One running Spring Boot application. */
public record Node(ConfigurableApplicationContext context, Catalog catalog) implements AutoCloseable {

    @EnableAutoConfiguration
    static class Application {}

    /** Later properties beat earlier ones. */
    public static Node start(Contender contender, Source source, List<String> properties, Class<?>... moreBeans) {
        List<String> excluded = new ArrayList<>();
        if (!contender.isStampede()) {
            excluded.add(StampedeAutoConfiguration.class.getName());
        }
        if (!contender.usesLettuce()) {
            excluded.add(DataRedisAutoConfiguration.class.getName());
        }
        ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .sources(contender.beans().toArray(Class<?>[]::new))
                .sources(moreBeans)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("source", source))
                .properties(
                        "spring.application.name=catalog",
                        "spring.autoconfigure.exclude=" + String.join(",", excluded),
                        "spring.data.redis.repositories.enabled=false",
                        "catalog.ttl=1h",
                        "catalog.size=10000")
                .properties(contender.properties().toArray(String[]::new))
                .properties(properties.toArray(String[]::new))
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .registerShutdownHook(false)
                .run();
        return new Node(context, context.getBean(Catalog.class));
    }

    /** The properties that let any contender hold so many entries. */
    public static List<String> holding(int entries) {
        return List.of(
                "catalog.size=" + entries,
                "stampede.defaults.maximum-size=" + entries,
                "stampede.local.max-memory=1GB");
    }

    @Override
    public void close() {
        context.close();
    }
}
