package io.stampede.differential;

import io.stampede.fixture.Tenant;
import java.io.IOException;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.transaction.annotation.Transactional;

/** Methods under aspects that have no order, so that each ties with Spring's cache advice. */
final class AspectBeans {

    private AspectBeans() {}

    /** Calls the methods whose names end in the suffix as another tenant, and changes what they return. */
    @SuppressWarnings("serial")
    static class Unordered extends NameMatchMethodPointcutAdvisor {

        Unordered(String suffix) {
            super((MethodInterceptor) call -> Tenant.as("other", () -> proceed(call)) + " via " + suffix);
            setMappedName("*" + suffix);
        }

        private static Object proceed(MethodInvocation call) {
            try {
                return call.proceed();
            } catch (Throwable thrown) {
                throw new IllegalStateException(thrown.getMessage(), thrown);
            }
        }
    }

    static class Advised extends Bean {

        @Cacheable("a")
        public String readUnderOuter(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String readUnderInner(String id) throws IOException {
            return source.read();
        }

        @CachePut("a")
        public String putUnderOuter(String id) throws IOException {
            return source.read();
        }

        @CachePut("a")
        public String putUnderInner(String id) throws IOException {
            return source.read();
        }

        @CacheEvict("a")
        public String evictUnderOuter(String id) throws IOException {
            return source.read();
        }

        @CacheEvict("a")
        public String evictUnderInner(String id) throws IOException {
            return source.read();
        }

        @Transactional(readOnly = true)
        @Cacheable("a")
        public String readInTransaction(String id) throws IOException {
            return source.read();
        }

        @Transactional
        @CachePut("a")
        public String putInTransaction(String id) throws IOException {
            return source.read();
        }

        @Transactional
        @CacheEvict("a")
        public void evictInTransaction(String id) throws IOException {
            source.read();
        }
    }
}
