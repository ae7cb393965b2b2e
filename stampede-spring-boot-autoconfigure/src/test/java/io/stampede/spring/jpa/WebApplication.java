package io.stampede.spring.jpa;

import io.stampede.Mode;
import io.stampede.autoconfigure.StampedeAutoConfiguration;
import io.stampede.fixture.WaitingThreads;
import io.stampede.testing.RedisServer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.http.converter.autoconfigure.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** A Spring MVC application on Tomcat, Hibernate and H2, in whose requests a test can run its own code. */
final class WebApplication implements AutoCloseable {

    private final ConfigurableApplicationContext context;
    private final RestClient http;

    WebApplication(Mode mode, boolean openInView, RedisServer redis) {
        String name = "jpa-" + UUID.randomUUID();
        SpringApplicationBuilder builder = new SpringApplicationBuilder(Beans.class)
                .web(WebApplicationType.SERVLET)
                .registerShutdownHook(false)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "spring.application.name=" + name,
                        "spring.datasource.url=jdbc:h2:mem:" + name,
                        "spring.jpa.open-in-view=" + openInView,
                        "spring.jpa.hibernate.ddl-auto=update",
                        "spring.jpa.properties.hibernate.generate_statistics=true",
                        "spring.jpa.properties.hibernate.session.events.log=false",
                        "stampede.caches.uncopied.copy=false",
                        "stampede.defaults.ttl=10m",
                        "stampede.defaults.mode=" + mode);
        if (mode != Mode.LOCAL) {
            builder.sources(Redis.class).properties(redis.properties()).properties("stampede.redis.timeout=3s");
        }
        context = builder.run();
        http = RestClient.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    String get(String path) {
        return http.get().uri(path).retrieve().body(String.class);
    }

    String post(String path) {
        return http.post().uri(path).retrieve().body(String.class);
    }

    /** Runs the code in a controller, for a request of its own, and throws what it throws. */
    void request(Runnable code) {
        String id = UUID.randomUUID().toString();
        CompletableFuture<Void> begin = new CompletableFuture<>();
        CompletableFuture<Void> done = begin.thenRun(code);
        bean(Tasks.class).waiting.put(id, begin);
        post("/tasks/" + id);
        done.join();
    }

    @Override
    public void close() {
        context.close();
    }

    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        HibernateJpaAutoConfiguration.class,
        TransactionAutoConfiguration.class,
        TomcatServletWebServerAutoConfiguration.class,
        DispatcherServletAutoConfiguration.class,
        WebMvcAutoConfiguration.class,
        JacksonAutoConfiguration.class,
        HttpMessageConvertersAutoConfiguration.class,
        StampedeAutoConfiguration.class
    })
    @EntityScan(basePackageClasses = Book.class)
    @EnableJpaRepositories(basePackageClasses = Books.class)
    @Import({Library.class, Tasks.class, Pages.class, WaitingThreads.class})
    static class Beans {}

    @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
    static class Redis {}

    @RestController
    static class Tasks {
        final Map<String, CompletableFuture<Void>> waiting = new ConcurrentHashMap<>();

        @PostMapping("/tasks/{id}")
        void run(@PathVariable String id) {
            waiting.remove(id).complete(null);
        }
    }

    @RestController
    static class Pages {
        private final Books books;

        Pages(Books books) {
            this.books = books;
        }

        @ModelAttribute
        Book book(@PathVariable long number) {
            return books.findById(number).orElseThrow();
        }

        @GetMapping("/books/{number}")
        Book show(@ModelAttribute Book book) {
            return book;
        }

        /** Spring has bound the form to the book, which is then not saved. */
        @PostMapping("/books/{number}")
        String reject(@ModelAttribute Book book) {
            return "rejected " + book.getTitle();
        }
    }
}
