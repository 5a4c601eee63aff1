#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

namespace tunnelsim::protocol {

struct TextLine {
    int number;
    std::string text;

    /// It starts with #, and not with a spreadsheet's error such as #N/A.
    bool isComment() const;
    /// Throws std::invalid_argument with a sentence that starts with the line.
    [[noreturn]] void refuse(const std::string& predicate) const;
};

/// Those of a UTF-8 file that are not blank, without the spaces around them.
std::vector<TextLine> readLines(std::istream& file);

/// Numbers in named columns, as a spreadsheet saves them: between commas, semicolons or tabs.
class Table {
  public:
    struct Row {
        TextLine line;
        std::vector<std::string> cells;
    };

    /// Its heading is the first line that has this column, even after a #. Lines above that are a title.
    static std::optional<Table> under(const std::string& column, const std::vector<TextLine>& lines);

    const TextLine& heading() const { return head.line; }
    /// In lower case.
    const std::vector<std::string>& names() const { return head.cells; }
    bool has(const std::string& column) const;
    const std::vector<Row>& rows() const { return body; }
    /// Nothing for an empty cell or a missing column. Refuses all else but a number from 0 to `most`.
    std::optional<double> number(const Row& row, const std::string& column, double most) const;

  private:
    Table(Row head, char separator);
    void add(const TextLine& line);

    Row head;
    char separator;
    bool hasDecimalCommas = false;
    std::vector<Row> body;
};

} // namespace tunnelsim::protocol
