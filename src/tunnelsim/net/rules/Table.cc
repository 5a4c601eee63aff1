#include "tunnelsim/net/rules/Table.h"

#include <algorithm>
#include <iterator>
#include <regex>
#include <sstream>
#include <stdexcept>

namespace tunnelsim::protocol {

namespace {

std::string trimmed(const std::string& text, const char *blanks = " \t")
{
    const size_t first = text.find_first_not_of(blanks);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

// Nothing if a quotation does not end.
std::optional<std::vector<std::string>> cellsOf(const std::string& text, char separator)
{
    std::vector<std::string> cells(1);
    bool isQuoted = false;
    char previous = 0;
    for (const char character : text) {
        // Elsewhere in a cell, it may be the sign for inches.
        if (character == '"' && (isQuoted || trimmed(cells.back()).empty() || previous == '"'))
            isQuoted = !isQuoted;
        else if (character == separator && !isQuoted)
            cells.emplace_back();
        else
            cells.back() += character;
        previous = character;
    }
    if (isQuoted)
        return std::nullopt;
    std::transform(cells.begin(), cells.end(), cells.begin(), [](const std::string& cell) { return trimmed(cell); });
    while (!cells.empty() && cells.back().empty())
        cells.pop_back();
    return cells;
}

} // namespace

bool TextLine::isComment() const
{
    return text[0] == '#' && !std::regex_search(text, std::regex("^#(N/A|NV|[A-Z/0]+[!?])"));
}

void TextLine::refuse(const std::string& predicate) const
{
    throw std::invalid_argument("line " + std::to_string(number) + " " + predicate);
}

std::vector<TextLine> readLines(std::istream& file)
{
    const std::string byteOrderMark = "\xEF\xBB\xBF";
    const std::string all(std::istreambuf_iterator<char>(file), {});
    if (all.find('\0') != std::string::npos)
        throw std::invalid_argument("the file has zero bytes. Save it as CSV in UTF-8");
    std::vector<TextLine> lines;
    int number = 1;
    for (size_t start = all.rfind(byteOrderMark, 0) == 0 ? byteOrderMark.size() : 0; start < all.size(); number++) {
        const size_t end = std::min(all.find_first_of("\r\n", start), all.size());
        // A tab at the start is an empty cell.
        const std::string text = trimmed(all.substr(start, end - start), " ");
        if (!trimmed(text).empty())
            lines.push_back({number, text.substr(0, text.find_last_not_of(" \t") + 1)});
        start = end + (all.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    }
    return lines;
}

std::optional<Table> Table::under(const std::string& column, const std::vector<TextLine>& lines)
{
    for (auto line = lines.begin(); line != lines.end(); ++line) {
        std::string text = line->text.substr(line->isComment() ? 1 : 0);
        std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
        for (const char separator : {',', ';', '\t'}) {
            const std::vector<std::string> names = cellsOf(text, separator).value_or(std::vector<std::string>{});
            if (std::find(names.begin(), names.end(), column) == names.end())
                continue;
            Table table({*line, names}, separator);
            std::for_each(line + 1, lines.end(), [&](const TextLine& row) { table.add(row); });
            return table;
        }
    }
    return std::nullopt;
}

Table::Table(Row head, char separator) : head(std::move(head)), separator(separator)
{
    for (const std::string& name : names())
        if (!name.empty() && std::count(names().begin(), names().end(), name) > 1)
            heading().refuse("has the column " + name + " twice");
}

void Table::add(const TextLine& line)
{
    if (line.isComment())
        return;
    std::optional<std::vector<std::string>> split = cellsOf(line.text, separator);
    if (!split)
        line.refuse("has a quotation that does not end");
    std::vector<std::string> cells = std::move(*split);
    if (cells.size() > names().size())
        line.refuse("has " + std::to_string(cells.size()) + " cells, and the heading has " +
                    std::to_string(names().size()));
    if (cells.empty())
        return;
    static const std::regex decimalComma(R"(\d+,\d+ ?%?)");
    for (const std::string& cell : cells)
        hasDecimalCommas = hasDecimalCommas || std::regex_match(cell, decimalComma);
    cells.resize(names().size());
    body.push_back({line, std::move(cells)});
}

bool Table::has(const std::string& column) const
{
    return std::find(names().begin(), names().end(), column) != names().end();
}

std::optional<double> Table::number(const Row& row, const std::string& column, double most) const
{
    if (!has(column))
        return std::nullopt;
    const std::string& cell = row.cells[std::find(names().begin(), names().end(), column) - names().begin()];
    if (cell.empty())
        return std::nullopt;
    const bool isPercentage = cell.back() == '%' && column.find("_pct") != std::string::npos;
    std::string digits = trimmed(cell.substr(0, cell.size() - (isPercentage ? 1 : 0)));
    // Semicolons go with decimal commas. The other sign may as well set thousands apart.
    static const std::regex groupedByPoint(R"([1-9]\d{0,2}\.\d{3})");
    static const std::regex groupedByComma(R"([1-9]\d{0,2},\d{3})");
    if (separator == ';' ? hasDecimalCommas && std::regex_match(digits, groupedByPoint)
                         : std::regex_match(digits, groupedByComma))
        row.line.refuse("has " + column + " = \"" + cell +
                        "\", which may be a fraction or thousands. Write it with two decimals, or none");
    std::replace(digits.begin(), digits.end(), ',', '.');
    std::istringstream stream(digits);
    stream.imbue(std::locale::classic());
    double value = 0;
    if (!(stream >> value) || !stream.eof() || value < 0 || value > most)
        row.line.refuse("has " + column + " = \"" + cell + "\", which is not a number from 0 to " +
                        std::to_string(static_cast<int64_t>(most)));
    return value;
}

} // namespace tunnelsim::protocol
