package io.stampede.differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Every kind of return type that Spring's caching treats in a way of its own. */
final class TypedBeans {

    private TypedBeans() {}

    static class ReturnTypes extends Bean {

        @Cacheable("a")
        public Optional<String> optional(String id) throws IOException {
            return Optional.ofNullable(source.read());
        }

        @Cacheable(cacheNames = "a", unless = "#result?.endsWith('!') == true")
        public Optional<String> optionalUnlessMarked(String id) throws IOException {
            return Optional.ofNullable(source.read());
        }

        @CachePut("a")
        public Optional<String> putOptional(String id) throws IOException {
            return Optional.ofNullable(source.read());
        }

        @Cacheable("a")
        public CompletableFuture<String> future(String id) {
            return source.future();
        }

        @Cacheable(cacheNames = "a", sync = true)
        public CompletableFuture<String> syncFuture(String id) {
            return source.future();
        }

        @Cacheable(
                cacheNames = {"a", "b"},
                unless = "#result?.endsWith('!') == true")
        public CompletableFuture<String> futureUnlessMarked(String id) {
            return source.future();
        }

        @CachePut("a")
        public CompletableFuture<String> putFuture(String id) {
            return source.future();
        }

        @CacheEvict("a")
        public CompletableFuture<String> evictFuture(String id) {
            return source.future();
        }

        @Cacheable("a")
        public Mono<String> mono(String id) {
            return source.mono();
        }

        /** It has one cache, since Spring leaves open how many of several a publisher consults. */
        @Cacheable(cacheNames = "a", unless = "#result?.endsWith('!') == true")
        public Mono<String> monoUnlessMarked(String id) {
            return source.mono();
        }

        @Cacheable(cacheNames = "a", sync = true)
        public Mono<String> syncMono(String id) {
            return source.mono();
        }

        @CachePut("a")
        public Mono<String> putMono(String id) {
            return source.mono();
        }

        @CacheEvict("a")
        public Mono<String> evictMono(String id) {
            return source.mono();
        }

        @CacheEvict(cacheNames = "a", beforeInvocation = true)
        public Mono<String> evictBeforeMono(String id) {
            return source.mono();
        }
    }

    static class Lists extends Bean {

        @Cacheable("lists")
        public List<String> list(String id) throws IOException {
            return new ArrayList<>(List.of("" + source.read()));
        }

        @Cacheable("lists")
        public Flux<String> flux(String id) {
            return source.flux();
        }

        @CachePut("lists")
        public List<String> putList(String id) throws IOException {
            return List.of("" + source.read());
        }

        @CachePut("lists")
        public Flux<String> putFlux(String id) {
            return source.flux();
        }

        @Cacheable(cacheNames = "lists", sync = true)
        public Flux<String> syncFlux(String id) {
            return source.flux();
        }

        @CacheEvict(
                cacheNames = "lists",
                key = "#result.size() == 2 ? 'x' : 'y'",
                condition = "!#result.contains('v1')")
        public Flux<String> evictFluxByResult() {
            return source.flux();
        }

        @CacheEvict("lists")
        public Flux<String> evictFlux(String id) {
            return source.flux();
        }
    }

    static class Numbers extends Bean {

        @Cacheable("numbers")
        public int primitive(long id) throws IOException {
            source.read();
            return source.reads();
        }

        @Cacheable("numbers")
        public Integer boxed(Long id) throws IOException {
            source.read();
            return source.reads();
        }

        @CachePut("numbers")
        public int putPrimitive(Long id) throws IOException {
            source.read();
            return source.reads();
        }

        @CacheEvict("numbers")
        public void evictNumber(long id) throws IOException {
            source.read();
        }

        @Cacheable("nothing")
        public void nothing(String id) throws IOException {
            source.read();
        }
    }
}
