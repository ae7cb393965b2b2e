package io.stampede.spring.jdbc;

import io.stampede.fixture.App;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.h2.api.Trigger;
import org.jooq.DSLContext;
import org.jooq.impl.DSL;
import org.jooq.tools.jdbc.JDBCUtils;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;

/**
 * A database in which each row is a version number, and the libraries that reach it. A change of a shelf cascades to its
 * slot, a trigger copies each delivery to {@code received}, and the procedure {@code recount} writes {@code tally}.
 */
public final class Depot {

    static final int ROWS = 4;

    private static final List<String> TABLES = List.of("price", "stock", "rating", "label", "received", "tally");

    final String url;

    /** Another program's view of the database, which Stampede does not see. */
    final JdbcTemplate outside;

    Depot(String url) {
        this.url = url;
        outside = new JdbcTemplate(new DriverManagerDataSource(url));
        if (!isH2()) {
            outside.execute("drop schema public cascade; create schema public");
        }
        StringBuilder sql = new StringBuilder();
        TABLES.forEach(table -> sql.append("create table " + table + " (id bigint primary key, version bigint);"));
        sql.append("""
                create view offer as select p.id, p.version + s.version as version from price p join stock s on s.id = p.id;
                create table shelf (id bigint primary key, version bigint, unique (id, version));
                create table slot (id bigint, version bigint,
                  foreign key (id, version) references shelf (id, version) on update cascade);
                create table delivery (id bigint, version bigint);
                """);
        for (int id = 1; id <= ROWS; id++) {
            for (String table : TABLES) {
                sql.append("insert into " + table + " values (" + id + ", 0);");
            }
            sql.append("insert into shelf values (" + id + ", 0); insert into slot values (" + id + ", 0);");
        }
        sql.append(isH2() ? """
                create trigger receive after insert on delivery for each row call 'io.stampede.spring.jdbc.Depot$Receive';
                create alias recount for 'io.stampede.spring.jdbc.Depot.recount';
                """ : """
                create function receive() returns trigger language plpgsql as
                  $$ begin update received set version = new.version where id = new.id; return new; end $$;
                create trigger receive after insert on delivery for each row execute function receive();
                create procedure recount(n bigint, v bigint) language sql as $$ update tally set version = v where id = n $$;
                """);
        outside.execute(sql.toString());
    }

    static Depot onH2() {
        return new Depot("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;USER=sa");
    }

    private boolean isH2() {
        return url.startsWith("jdbc:h2:");
    }

    App withJdbc(App app) {
        return app.autoConfigured(
                        DataSourceAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .properties(
                        "spring.datasource.url=" + url,
                        "spring.jpa.hibernate.ddl-auto=none",
                        "spring.datasource.hikari.minimum-idle=1",
                        "stampede.defaults.ttl=1h",
                        "stampede.defaults.replica-lag=0s");
    }

    App withAllLibraries(App app) {
        return withJdbc(app).autoConfigured(HibernateJpaAutoConfiguration.class).with(Libraries.class);
    }

    public static void recount(Connection connection, long id, long version) throws SQLException {
        set(connection, "tally", id, version);
    }

    public static class Receive implements Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
            set(connection, "received", after[0], after[1]);
        }
    }

    private static void set(Connection connection, String table, Object id, Object version) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate("update " + table + " set version = " + version + " where id = " + id);
        }
    }

    @Entity(name = "Price")
    static class Price {
        @Id
        long id;

        long version;

        static Price find(EntityManager entities, long id) {
            return entities.find(Price.class, id);
        }
    }

    record Stock(@org.springframework.data.annotation.Id long id, long version) {}

    interface Ratings {
        @Select("select version from rating where id = #{id}")
        long find(long id);

        @Update("update rating set version = #{version} where id = #{id}")
        void set(@Param("id") long id, @Param("version") long version);
    }

    @Configuration(proxyBeanMethods = false)
    static class Libraries extends AbstractJdbcConfiguration {
        @Bean
        static PersistenceManagedTypes managedTypes() {
            return PersistenceManagedTypes.of(Price.class.getName());
        }

        @Bean
        Ratings ratings(DataSource source) throws Exception {
            SqlSessionFactoryBean bean = new SqlSessionFactoryBean();
            bean.setDataSource(source);
            SqlSessionFactory factory = bean.getObject();
            factory.getConfiguration().addMapper(Ratings.class);
            return new SqlSessionTemplate(factory).getMapper(Ratings.class);
        }

        @Bean
        DSLContext jooq(DataSource source, Environment environment) {
            return DSL.using(
                    new TransactionAwareDataSourceProxy(source),
                    JDBCUtils.dialect(environment.getProperty("spring.datasource.url")));
        }
    }
}
