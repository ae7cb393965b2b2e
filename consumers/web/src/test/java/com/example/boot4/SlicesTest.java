package com.example.boot4;

import com.example.Slices;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

class SlicesTest {

    @Nested
    @WebMvcTest
    class Web extends Slices.Web {}

    @Nested
    @DataJpaTest(showSql = false)
    class Jpa extends Slices.Jpa {}

    @Nested
    @JdbcTest
    class Jdbc extends Slices.Jdbc {}
}
